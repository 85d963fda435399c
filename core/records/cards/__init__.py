"""Card taps, and each card's chain of them."""
