"""auto=true: a richer linear model, each part of which has to earn its place."""
