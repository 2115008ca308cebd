"""A folder of jobs, run on every core or on a cluster."""
