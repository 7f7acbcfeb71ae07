"""How well each student reviewed."""
