"""The desktop's windows."""
