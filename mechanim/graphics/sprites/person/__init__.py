"""A jointed person, whose pose follows from contacts, ropes and velocity."""
