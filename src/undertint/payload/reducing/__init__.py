"""The best lossy copy of one picture, grid or shape in a given number of bytes."""
