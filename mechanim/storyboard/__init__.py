"""The steps of a worked example with their narration, which the video and the decks share."""
