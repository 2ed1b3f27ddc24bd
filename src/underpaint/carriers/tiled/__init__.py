"""Format 2 of `robust`: a beacon that gives the geometry, and QIM in the tiles of a lapped transform."""
