"""Gradebooks out: each platform's layout, matching students to a download, and the record of what was given."""
