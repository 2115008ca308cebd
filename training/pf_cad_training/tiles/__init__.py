"""Training and measuring the player of the swapping game."""
