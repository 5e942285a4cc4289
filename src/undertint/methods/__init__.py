"""The ways to put a message's bytes into a picture."""
