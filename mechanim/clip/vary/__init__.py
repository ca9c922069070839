"""The `[vary]` table: ranges of values for givens and keys."""
