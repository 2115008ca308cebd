"""The trainer, with its checkpoints, optimisers and process groups."""
