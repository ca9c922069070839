"""The live preview: a local web page with a rendered clip and a form that edits its file."""
