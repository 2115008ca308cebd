"""Learning the search's score, so that the truth outscores the search's own near misses."""
