"""Tables in, tables out."""

from .config import update_config
from .sources import Source, Sources, read_course
from .writing import write_files, write_tables

__all__ = ["Source", "Sources", "read_course", "update_config", "write_files", "write_tables"]
