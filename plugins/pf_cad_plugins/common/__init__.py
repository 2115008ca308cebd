"""Code that several built-in plugins use. It is not a plugin, and imports none."""
