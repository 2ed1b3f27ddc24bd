"""Latent diffusion, as both generating methods use it."""
