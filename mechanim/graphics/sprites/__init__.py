"""Sprites: drawings of recognizable objects."""
