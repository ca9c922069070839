"""The runs at perturbed givens, in which every variable has a value."""
