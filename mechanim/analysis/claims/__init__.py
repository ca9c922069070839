"""Validation of a clip's assumptions and votes against its solution."""
