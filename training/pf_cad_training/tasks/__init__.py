"""What is learned. Each task gives the trainer a network, its batches and its loss."""
