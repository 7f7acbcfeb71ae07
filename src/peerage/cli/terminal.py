"""Print to the terminal without letting anyone's text act on it."""

import re
import signal
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING

from ..course.remedies import as_flag, worded

if TYPE_CHECKING:
    import polars as pl

_MOST_ROWS = 200
_PIPED_WIDTH = 160
_PATIENCE = 1.0  # seconds of work before a progress bar appears


def printable(text: str) -> str:
    """Text with its options as flags, and without control characters, which a terminal would obey."""
    return re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", " ", worded(text, as_flag))


def say(text: str = "", style: str | None = None) -> None:
    from rich.console import Console

    console = Console(markup=False, highlight=False, emoji=False)
    console.print(printable(text), style=style, soft_wrap=not console.is_terminal)


def say_each(messages: Iterable[str]) -> None:
    for message in messages:
        say(f"- {printable(message)}")


def heed_ctrl_c() -> None:
    """Call before a question. With the handler that Polars installs, Ctrl-C would wait for the answer."""
    signal.signal(signal.SIGINT, signal.default_int_handler)


def show_table(table: "pl.DataFrame", decimals: int = 2) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table

    grid = Table(box=box.SIMPLE_HEAD, show_edge=False)
    for name, dtype in table.schema.items():
        grid.add_column(printable(name), justify="right" if dtype.is_numeric() else "left", overflow="fold")
    for row in table.iter_rows():
        grid.add_row(*(_cell(value, decimals) for value in row))
    console = Console(markup=False, highlight=False, emoji=False)
    console.width = console.width if console.is_terminal else _PIPED_WIDTH
    console.print(grid)


def show_rows(table: "pl.DataFrame") -> None:
    """A table in full. A long one is plain text, which is far quicker to print and can be saved."""
    if table.height <= _MOST_ROWS:
        show_table(table)
    else:
        print(printable(table.write_csv(float_precision=2)))


def _cell(value: object, decimals: int) -> str:
    if isinstance(value, float):
        return f"{value:,.{decimals}f}"
    return "" if value is None else f"{value:,}" if isinstance(value, int) else printable(str(value))


@contextmanager
def progress_bar() -> Iterator[Callable[[str, int, int], None]]:
    """A progress callback that draws a bar on standard error once the work has proved slow."""
    began, bar = time.monotonic(), None

    def report(activity: str, done: int, total: int) -> None:
        nonlocal bar
        if bar is None:
            if time.monotonic() - began < _PATIENCE:
                return
            from rich.console import Console
            from rich.progress import Progress

            console = Console(stderr=True)
            bar = stack.enter_context(Progress(console=console, transient=True, disable=not console.is_terminal))
            bar.add_task(activity)
        bar.update(bar.task_ids[0], description=activity, completed=done, total=total)

    with ExitStack() as stack:
        yield report
