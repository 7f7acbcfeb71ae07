"""How much the service takes on."""

from dataclasses import dataclass

from ...course.threads import CORES


@dataclass(frozen=True)
class LaneSize:
    workers: int
    places: int  # requests arriving, waiting or being worked on
    seconds: float  # of work on one request
    niceness: int = 0


@dataclass(frozen=True)
class Capacity:
    """Class-sized requests take the quick lane, and whatever might hold them up takes the slow one."""

    quick: LaneSize = LaneSize(workers=min(max(CORES, 2), 8), places=64, seconds=10)
    slow: LaneSize = LaneSize(workers=1 if CORES < 4 else 2, places=4, seconds=300, niceness=10)
    quick_bytes: int = 2**20
    most_bytes: int = 128 * 2**20
    arrival_seconds: float = 120  # for a request's body
    memory_bytes: int = 4 * 2**30  # of one worker
    cells: int = 15_000_000  # of one table: a small Parquet file or workbook can hold more than that memory does
