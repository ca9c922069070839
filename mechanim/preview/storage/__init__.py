"""The files that the preview writes at the user's request: a document under a new name, and images."""
