"""The built-in solvers, one plugin to a package."""
