"""Bytes in the low frequencies of a picture: all of `robust`, and the header of `ris-moe`."""
