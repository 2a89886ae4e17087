"""What the terms' covariance gives: inference, and features that are left out or redundant."""
