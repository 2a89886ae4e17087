"""The JSON routes. They only translate between HTTP and the service."""
