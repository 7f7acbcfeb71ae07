"""Who should review whom."""
