"""Export of a lecture as a PowerPoint deck, an HTML deck or a PDF handout."""
