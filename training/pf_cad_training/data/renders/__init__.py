"""Rendered photos of generated rooms, with the true label of every pixel."""
