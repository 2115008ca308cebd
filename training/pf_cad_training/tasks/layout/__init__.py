"""Training the layout of a room from one photo."""
