"""The wording of the form: the labels of fields, and diagnostics in terms of those labels."""
