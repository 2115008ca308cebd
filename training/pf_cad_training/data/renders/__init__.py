"""Rendered rooms, and learning and measuring the layout of photos."""
