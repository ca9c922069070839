"""The rules of a printable picture, as one geometric check on a scene graph."""
