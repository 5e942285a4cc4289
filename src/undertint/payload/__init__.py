"""Secrets, and the container that holds them."""
