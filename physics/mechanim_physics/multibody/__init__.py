"""A planar multibody engine: rigid bodies, constraints and force elements.

An immutable `Model` describes a mechanism, a `State` holds all that changes, and a `Simulation` advances it.
A vector is the complex number x + iy. Array shapes use these axes:

    time        the times of a `StateBatch`
    coordinate  a position for each body, then an angle (with no imaginary part) for each rotating body
    column      the real and the imaginary part of each coordinate
    row         the scalar constraint equations
"""
