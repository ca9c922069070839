"""Drawing hints that accompany a trajectory: shapes, decorations, anchors and display transforms."""
