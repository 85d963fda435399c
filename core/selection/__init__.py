"""Choosing the variables of a model."""
