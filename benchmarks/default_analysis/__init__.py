"""How well the default analysis holds, on real cities and in simulation."""
