"""The panel in which a planner tries stations and developments on the map."""
