"""Elements, keyframes, transitions and their timing, which know no physics."""
