"""Joints, ropes and prescribed motions, whose multipliers are named forces."""
