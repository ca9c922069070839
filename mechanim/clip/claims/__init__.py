"""Compilation of a clip's assumptions, vote conditions and asked values."""
