"""One module for each kind of file. Each has `read(name, data) -> Picture`, and `write` where it is an output."""
