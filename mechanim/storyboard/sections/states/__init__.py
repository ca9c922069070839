"""The sections Energy, Momentum and Motion, which illustrate the equations that compare two states."""
