"""Local models of counts and of yes or no."""
