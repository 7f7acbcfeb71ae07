"""The staff's marks: which row stands, which are checks of quality, and how severe each marker is."""
