"""The keys that all bodies share, and their compilation."""
