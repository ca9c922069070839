"""The compiler from a mechanism's parts to a multibody `Model`, including the initial conditions."""
