"""What pfcad draws over a plan, on layers of its own, in terms that any writer can draw."""
