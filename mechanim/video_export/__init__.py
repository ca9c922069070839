"""The narrated video of a clip or a lecture. Only `narrated_scene` imports Manim."""
