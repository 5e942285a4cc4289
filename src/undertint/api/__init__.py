"""Hiding, verifying and revealing, over all methods."""
