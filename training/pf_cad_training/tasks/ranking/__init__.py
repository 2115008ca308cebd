"""Learning to rank the search's own candidates. `pipeline.py` is where to begin reading."""
