"""The narration as audio and as captions: a synthesized voice, or an instructor's recordings."""
