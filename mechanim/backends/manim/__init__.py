"""Every use of Manim beyond its stable public API. A new release of Manim changes only this package."""
