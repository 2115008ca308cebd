"""The formats and solvers that come with pfcad. They use the public hooks and nothing else."""
