"""The art of each sprite, by topic, in the format that `artwork.py` describes."""
