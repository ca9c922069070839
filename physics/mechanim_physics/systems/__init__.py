"""Built-in physical systems. Each module or package defines `SYSTEM`."""
