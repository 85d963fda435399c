"""A Gaussian-process model whose coefficients vary over space and may bend."""
