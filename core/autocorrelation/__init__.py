"""Whether neighbouring stations are alike."""
