"""Other ways to serve a linear regression."""
