"""The command line. Each command parses its options, calls the library function of the same name and prints."""

import atexit
import gc
import io
import os
import sys
from typing import Annotated

import typer

import peerage

from ..course.errors import PeerageError
from .allocate import allocate
from .amend import amend
from .assignments import remove, rename
from .compare import compare
from .explain import explain
from .export import export
from .feedback import feedback
from .grade import demo, grade
from .import_course import import_course
from .options import Command, ListingPlugins
from .release import release
from .serve import serve
from .simulate import simulate
from .study import study
from .terminal import printable
from .train import pretrain, train

_NEW_OBJECTS = 100_000  # between searches for garbage; Python's default makes hundreds of them during imports
_BLAS_SPIN = "20"  # log2 of the cycles that an idle BLAS thread spins; its default takes a third of a small run's work
_COMMANDS: dict[str, Command] = {  # in the order of a term's work, and then for research
    "demo": demo,
    "serve": serve,
    "allocate": allocate,
    "import": import_course,
    "grade": grade,
    "explain": explain,
    "amend": amend,
    "export": export,
    "feedback": feedback,
    "release": release,
    "rename": rename,
    "remove": remove,
    "compare": compare,
    "simulate": simulate,
    "study": study,
    "train": train,
    "pretrain": pretrain,
}
app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
for name, command in _COMMANDS.items():
    app.command(name, cls=ListingPlugins)(command)


def _show_version(wanted: bool) -> None:
    if wanted:
        typer.echo(f"peerage {peerage.__version__}")
        raise typer.Exit


@app.callback()
def _peerage(
    version: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    """Turn peer reviews into grades.

    Try `peerage demo` first. The weekly job is import, grade and export, or all three in a browser with serve.
    """


def main(arguments: list[str] | None = None) -> None:
    """Run a command. Bad input ends in one message and status 2."""
    if arguments is None and sys.getfilesystemencoding() == "ascii":
        # Python has already garbled any name or path with an accent in it, so start it again in UTF-8 mode.
        again = [sys.executable, "-P", "-m", "peerage", *sys.argv[1:]]
        os.execve(sys.executable, again, os.environ | {"PYTHONUTF8": "1"})
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", _BLAS_SPIN)
    gc.set_threshold(_NEW_OBJECTS)
    atexit.register(gc.freeze)  # or a last search for garbage takes a tenth of a second
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app(arguments, prog_name="peerage")
    except PeerageError as error:
        typer.echo(f"Error: {printable(error.message)}", err=True)
        sys.exit(2)
