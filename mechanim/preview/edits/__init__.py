"""Edit operations, and their application to a file's tree and text."""
