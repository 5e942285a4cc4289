"""Detectors of hidden data."""
