"""The pages that give out grades and feedback."""
