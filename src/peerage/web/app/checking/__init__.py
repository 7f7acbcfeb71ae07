"""The pages on which staff mark work."""
