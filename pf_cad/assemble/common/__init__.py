"""What the solvers of rooms and of fragments share."""
