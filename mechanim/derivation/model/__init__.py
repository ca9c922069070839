"""The simulated motion as symbolic quantities, each with its value in several perturbed runs."""
