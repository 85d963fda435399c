"""Predictions with intervals, and their error at stations left out."""
