"""The local app: the weekly job in a browser, on a course folder that stays the only store."""
