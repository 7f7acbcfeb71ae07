"""Cells to typed tables and back: one reader and one writer of spreadsheets."""
