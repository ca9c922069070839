"""Scenery and display offsets for particular arrangements, such as a launch from a roof."""
