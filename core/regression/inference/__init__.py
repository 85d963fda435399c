"""Tests, masks and checks of fitted models."""
