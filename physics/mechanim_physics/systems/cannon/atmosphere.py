"""The International Standard Atmosphere, up to 32 km of geopotential altitude."""

import math

SEA_LEVEL_DENSITY = 1.225  # kg/m³
_SEA_LEVEL_TEMPERATURE = 288.15  # K
_GRAVITY_OVER_GAS_CONSTANT = 9.80665 / 287.05287  # K/m
_LAYERS = ((11_000, -0.0065), (20_000, 0.0), (32_000, 0.001))  # top in m, temperature gradient in K/m


def compute_standard_density(altitude: float) -> float:
    """Return the air density in kg/m³ at `altitude` (m)."""
    density = SEA_LEVEL_DENSITY
    temperature = _SEA_LEVEL_TEMPERATURE
    base = 0
    for top, gradient in _LAYERS:
        height_in_layer = min(altitude, top) - base
        if gradient:
            density *= (1 + gradient * height_in_layer / temperature) ** (
                -_GRAVITY_OVER_GAS_CONSTANT / gradient - 1
            )
        else:
            density *= math.exp(-_GRAVITY_OVER_GAS_CONSTANT * height_in_layer / temperature)
        if altitude <= top:
            break
        temperature = temperature + gradient * height_in_layer
        base = top
    return density
