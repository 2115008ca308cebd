"""The solver of rooms: contacts, score, beam search, adjustment and review."""
