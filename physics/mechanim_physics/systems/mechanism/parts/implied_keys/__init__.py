"""Rules that supply a key which the file omits."""
