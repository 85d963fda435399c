"""A map layer as the tools read it, whether it comes from QGIS or from a data frame."""
