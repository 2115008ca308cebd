"""Training the network that segments drawings, on crops of generated sheets."""
