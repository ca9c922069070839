"""The compact form of a scene graph in all of its frames, which `assets/decoder.js` reads."""
