"""Export of a lecture as a PDF worksheet or answer key."""
