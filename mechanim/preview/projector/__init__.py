"""The server side of projector mode."""
