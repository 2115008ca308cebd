"""Training the measure of how well two pictures continue across a gap."""
