"""The service around the engine: HTTP, the web page, the command line and the store."""
