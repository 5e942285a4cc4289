"""Steganography as a training augmentation."""
