"""A course on disk: loading it, its settings, and changing it safely."""

from ..sheets.tables import Source
from .loaded import LoadedCourse
from .outputs import write_files, write_tables

__all__ = ["LoadedCourse", "Source", "write_files", "write_tables"]
