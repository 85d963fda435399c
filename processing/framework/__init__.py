"""What an algorithm is written with: `Tool`, its parameters, and the adapter to QGIS."""
