"""Quiz export for Canvas and Moodle."""
