"""Error-correcting and trellis codes."""
