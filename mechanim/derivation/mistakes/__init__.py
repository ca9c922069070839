"""The wrong choices of a vote, which come from typical mistakes in the starting equations."""
