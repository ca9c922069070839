"""Operating-system services for the commands: file writing, worker processes and error reporting."""
