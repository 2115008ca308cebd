"""The trainer, with its checkpoints, optimisers and process groups. It knows no task or data."""
