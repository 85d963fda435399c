"""Charts and maps, written straight as SVG: a report has dozens, and is due in a moment."""

INK = "#22303c"
SOFT_INK = "#5a6773"
ACCENT = "#2166ac"
SECOND = "#d6604d"
MUTED = "#8d99a4"
PALE = "#c0c7cd"
FAINT = "#e8ecef"
