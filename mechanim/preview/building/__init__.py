"""Construction of a set-up in the form: the catalog of parts, their connections, and givens."""
