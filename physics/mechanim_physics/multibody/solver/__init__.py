"""Constraint forces, impacts, integration steps and event detection."""
