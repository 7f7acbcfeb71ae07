"""The pages that take in an export."""
