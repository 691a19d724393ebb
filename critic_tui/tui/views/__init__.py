"""The views of one change: their rows, and the detail of each row."""
