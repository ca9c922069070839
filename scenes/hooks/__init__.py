"""System-specific drawing. Each module is named after its system, and imports no Manim."""
