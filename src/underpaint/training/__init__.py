"""One training loop, and a recipe for each set of weights."""
