"""Each file format, from its bytes to a header and chunks of cells."""
