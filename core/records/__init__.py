"""Outcomes from the records of agencies, read in batches: card taps and bike trips."""
