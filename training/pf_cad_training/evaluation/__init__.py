"""Measuring accuracy and speed on examples whose answer is known."""
