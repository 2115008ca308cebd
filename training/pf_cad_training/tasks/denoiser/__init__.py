"""Training the diffusion model's denoiser. `training.py` is where to begin reading."""
