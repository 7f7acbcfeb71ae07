"""Score methods on staff grades that they were not shown."""
