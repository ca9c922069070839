"""The members that a `Figure` returns by name: its parts, panels and equations."""
