"""The principles of the systems other than `mechanism`."""
