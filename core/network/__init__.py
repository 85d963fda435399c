"""Variables that depend on the other stations and on the lines between them."""
