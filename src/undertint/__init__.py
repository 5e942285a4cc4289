"""Hide text, files, pictures and 3D data in a photo, and get the exact bytes back."""

__version__ = "0.1.0"
