"""The trained model: immutable data, and the answers it gives."""
