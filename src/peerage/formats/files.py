"""Read one file into a grid of cells."""

from pathlib import Path

import polars as pl

from ..course.errors import PeerageError

SUFFIXES = (".csv", ".tsv", ".xlsx", ".ods", ".parquet")


def read_cells(path: Path) -> pl.DataFrame:
    """The file's cells under its header, as text unless the format has types of its own."""
    if not path.is_file():
        raise PeerageError(f"{path}: there is no such file. Check the path.")
    try:
        match path.suffix.lower():
            case ".parquet":
                return pl.read_parquet(path, glob=False)
            case ".xlsx" | ".ods":
                import fastexcel

                return fastexcel.read_excel(path).load_sheet(0, header_row=0, dtypes="string").to_polars()
            case suffix:
                return pl.read_csv(path, separator="\t" if suffix == ".tsv" else ",", infer_schema=False, glob=False)
    except Exception as error:  # each library has errors of its own
        cause = str(error).partition("\n")[0]
        raise PeerageError(f"{path.name} cannot be read ({cause}). Save it again as CSV (UTF-8) or xlsx.") from error
