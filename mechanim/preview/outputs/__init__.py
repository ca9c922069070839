"""What the preview makes from a document: exported files, the derivation, the script and the ranges."""
