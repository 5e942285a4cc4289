"""A JPEG's quantised coefficients, read and rewritten in memory with everything else left as it was."""
