"""The public Python functions: data frames in, data frames out. `stationlens` loads them lazily."""
