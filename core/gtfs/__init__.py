"""GTFS feeds: their tables, calendars, timetables and stations."""
