"""The contents of a viewport: bodies, decorations, trails and the grid."""
