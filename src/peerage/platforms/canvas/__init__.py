"""Canvas: its exports, its API, and posting grades to it."""
