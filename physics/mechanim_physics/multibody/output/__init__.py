"""Trajectory fields from accepted steps."""
