"""From a table to a `Dataset`: the rows and columns that training uses."""
