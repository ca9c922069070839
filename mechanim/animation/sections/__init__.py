"""The animation of each section of a storyboard."""
