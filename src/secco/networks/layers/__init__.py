"""Layers that belong to no one architecture."""
