"""Generated puzzles of fragments: how a whole is cut, how its pieces wear, and their pictures."""
