"""Open xlsx and ods workbooks, within the limits."""

import re
from functools import lru_cache
from hashlib import file_digest
from math import prod
from pathlib import Path
from zipfile import ZipFile

import fastexcel
import polars as pl

from .. import limits
from .survey import Lines, Survey, is_xml

_PERCENT = re.compile(rb'<(?:\w+:)?xf [^>]*numFmtId="(?:9|10)"|formatCode="[^"]*0 ?%|value-type="percentage"')
_CHUNK_BYTES = 2**24
_SPARE_CELLS = 1_000_000  # the empty cells that are cheaper to load than to leave out


class Workbook:
    """The sheets of a workbook that is safe to load.

    The reader holds every cell up to a sheet's far corner, and refuses the indented XML that Moodle writes. Such a
    workbook is read from a copy without the gaps and the indentation.
    """

    def __init__(self, path: Path) -> None:
        self.rows: pl.Series | None = None  # the number that each row had, where gaps were closed
        with path.open("rb") as file, ZipFile(file) as archive:
            limits.check_archive(path.name, archive)
            file.seek(0)
            # A percentage cell shows 85% and holds 0.85.
            survey, self.has_percentages = _surveyed(path, file_digest(file, "sha256").digest())
            rows, columns = Lines(survey.filled_rows), Lines(survey.filled_columns)
            sizes = [(rows.place(height), columns.place(width)) for height, width in survey.corners.values()]
            for size in sizes:
                limits.check_grid(path.name, *size)
            spare = sum(map(prod, survey.corners.values())) - sum(map(prod, sizes))
            if not (survey.is_indented or spare > _SPARE_CELLS):
                self._reader = fastexcel.read_excel(path)
                return
            from .compacting import compacted

            self._reader = fastexcel.read_excel(compacted(archive, rows, columns))
            self.rows = pl.concat(pl.int_range(each.start, each.stop, eager=True) for each in rows.blocks)

    def grids(self) -> dict[str, pl.DataFrame]:
        """The cells of each sheet that is not empty, with hidden sheets last."""
        load = self._reader.load_sheet
        sheets = (load(name, header_row=None, skip_rows=0, dtypes="string") for name in self._reader.sheet_names)
        in_order = sorted(sheets, key=lambda sheet: sheet.visible != "visible")
        return {sheet.name: sheet.to_polars() for sheet in in_order if sheet.width}


@lru_cache(maxsize=1)
def _surveyed(path: Path, digest: bytes) -> tuple[Survey, bool]:
    """What the workbook fills, and whether it has percentages. An import reads it twice, and this is most of that."""
    survey, has_percentages = Survey(), False
    with ZipFile(path) as archive:
        for name in filter(is_xml, archive.namelist()):
            with archive.open(name) as part:
                parser = survey.parser()
                while chunk := part.read(_CHUNK_BYTES):
                    has_percentages |= bool(_PERCENT.search(chunk))
                    parser.Parse(chunk)
    return survey, has_percentages
