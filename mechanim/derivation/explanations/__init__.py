"""The remarks that say why an equation or a case applies."""
