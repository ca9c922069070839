"""Surfaces that can slide on the floor."""
