"""The principles of mechanics. Each is one class, which registers itself and offers candidate equations."""
