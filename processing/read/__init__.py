"""Layers and rasters, read as arrays."""
