"""Renderers, masks and print layouts. They need no desktop, so they work in qgis_process."""
