"""Drawing primitives: text, glyphs, readouts, flow layout and viewports."""
