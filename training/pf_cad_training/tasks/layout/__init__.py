"""Training the model that finds the layout of a room in one photo."""
