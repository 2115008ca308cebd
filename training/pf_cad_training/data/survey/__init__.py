"""Simulated surveys: their conditions, their kinds of trouble, and the clues that they give."""
