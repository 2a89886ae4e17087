"""HTTP: routes only translate between requests and the service."""
