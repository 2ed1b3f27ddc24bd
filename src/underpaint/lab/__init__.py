"""Judging methods: quality, robustness and detectability."""
