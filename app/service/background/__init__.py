"""Child processes for heavy work, which can be killed and never hold the server's GIL."""
