"""Tables in, tables out."""

from .folder import Source, Sources, read_course
from .writing import write_files, write_tables

__all__ = ["Source", "Sources", "read_course", "write_files", "write_tables"]
