"""What the picture-in-picture methods share. `link` and `header` need no torch."""
