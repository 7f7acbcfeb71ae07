"""The command line. Each command parses its options, calls the library function of the same name and prints."""

import io
import sys

import typer

from ..course.errors import PeerageError
from .allocate import allocate
from .compare import compare
from .explain import explain
from .export import export
from .feedback import feedback
from .grade import demo, grade
from .import_course import import_course
from .release import release
from .serve import serve
from .simulate import simulate
from .study import study
from .train import pretrain, train

app = typer.Typer(
    help="Turn peer reviews into grades. Try `peerage demo` first.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (
    demo,
    serve,
    grade,
    explain,
    export,
    feedback,
    release,
    compare,
    allocate,
    train,
    pretrain,
    simulate,
    study,
):
    app.command()(command)
app.command("import")(import_course)


def main(arguments: list[str] | None = None) -> None:
    """Run a command. Bad input ends in one message and status 2."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app(arguments, prog_name="peerage")
    except PeerageError as error:
        from .terminal import printable

        typer.echo(f"Error: {printable(str(error))}", err=True)
        sys.exit(2)
