"""Physical constants in SI units."""

GRAVITATIONAL_CONSTANT = 6.6743e-11  # m³/(kg·s²)
SPEED_OF_LIGHT = 299_792_458.0  # m/s
