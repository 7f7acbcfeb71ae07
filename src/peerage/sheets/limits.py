"""The most that Peerage reads. Each is far above what a MOOC needs."""

from ..course.errors import PeerageError

FILE_BYTES = 4 * 2**30
UNPACKED_BYTES = 2 * 2**30  # read out of one archive or workbook
ARCHIVE_MEMBERS = 1_000_000
NESTING = 100  # of XML elements or JSON values
COLUMNS = 20_000
CELLS = 100_000_000  # of one sheet, counting the empty ones between its corners


def check_grid(file: str, rows: int, columns: int) -> None:
    if columns > COLUMNS or rows * columns > CELLS:
        raise PeerageError(
            f"{file} reaches row {rows:,} and column {columns:,}, past the limit of {COLUMNS:,} columns or "
            f"{CELLS:,} cells. Clear any stray cells, or split the file."
        )
