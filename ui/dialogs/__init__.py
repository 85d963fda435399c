"""Additions to the algorithms' stock dialogs."""
