"""Least-cost embedding in integer samples, for pictures that travel untouched. It knows no picture format."""
