"""Variables, effects and places in a planner's words, for legends, panels and reports alike."""
