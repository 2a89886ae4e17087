"""The automatic search: a richer linear model, of the parts that validation confirms."""
