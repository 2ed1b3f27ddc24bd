"""The ways that bits or numbers ride in a picture. Methods are built from these."""
