"""A course on disk: loading it, its settings, and changing it safely."""

from ..sheets.tables import Source
from .loaded import LoadedCourse
from .outputs import write_files

__all__ = ["LoadedCourse", "Source", "write_files"]
