"""Whole studies: the tools that make and store one, and the parameter that opens it."""
