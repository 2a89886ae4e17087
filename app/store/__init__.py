"""Where models are kept: the database, and those held in memory."""
