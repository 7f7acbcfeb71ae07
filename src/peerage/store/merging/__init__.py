"""Merge an export into a course folder, keeping whatever its owner decided or typed."""
