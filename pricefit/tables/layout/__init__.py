"""Which of a file's rows are its header, its data, and its totals and footnotes."""
