"""The picture of a storyboard as a function of time. It imports no back end."""
