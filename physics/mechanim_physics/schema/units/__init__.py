"""The accepted units, their syntax and their conversion to SI."""
