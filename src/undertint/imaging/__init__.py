"""Picture files, resampling, metrics and channels."""
