"""Where bike trips start and end."""
