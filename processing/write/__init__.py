"""Outputs: staged, fitted to their format, and put in place all or nothing."""
