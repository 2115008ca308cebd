"""Broken things with known answers, and what is learned from them and measured on them."""
