"""Show a long table a part at a time. Each table of a page has its own place in the page's address."""

import math
from dataclasses import dataclass

import polars as pl
from starlette.datastructures import URL, QueryParams

ROWS = 500  # so that most classes fit whole, for the browser to search and print


@dataclass(frozen=True)
class Paged:
    table: pl.DataFrame
    name: str  # of the table, which is also the id of the element that holds it
    here: str
    size: int = ROWS

    @property
    def pages(self) -> int:
        return max(1, math.ceil(self.table.height / self.size))

    @property
    def asked(self) -> str:
        """The page's number as the address has it, which is blank until a page has been turned."""
        return QueryParams(URL(self.here).query).get(self._parameter, "")

    @property
    def number(self) -> int:
        """The nearest that exists, since a table may have shrunk."""
        return int(min(max(float(self.asked), 1), self.pages)) if self.asked.isdecimal() else 1

    @property
    def part(self) -> pl.DataFrame:
        return self.table.slice((self.number - 1) * self.size, self.size)

    @property
    def rows(self) -> list[dict[str, object]]:
        return self.part.to_dicts()

    def address(self, number: int) -> str:
        return str(URL(self.here).include_query_params(**{self._parameter: number}).replace(fragment=self.name))

    @property
    def _parameter(self) -> str:
        return f"page.{self.name}"
