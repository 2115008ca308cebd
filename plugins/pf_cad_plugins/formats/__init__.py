"""The built-in readers and writers, one plugin to a package."""
