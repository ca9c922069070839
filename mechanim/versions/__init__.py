"""Seeded versions of problems, each solved and checked."""
