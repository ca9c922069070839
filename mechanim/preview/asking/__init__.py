"""What the preview offers to ask and to show: quantities, moments, overlays and questions."""
