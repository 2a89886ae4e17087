"""What an automatic model adds to its line: kept sales, comparables, and error sizes."""
