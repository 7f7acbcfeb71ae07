"""Compare methods on a course."""

from collections.abc import Iterable, Mapping
from os import PathLike

import msgspec

from ..course.errors import PeerageError
from ..course.scales import Scale
from ..evaluation.comparison import BASELINES, Comparison, compare_methods
from ..evaluation.splits import AnswerKey
from ..grading.run import method_for
from ..methods import METHODS, Method, create, installed, name_of
from ..methods.base import Progress, silent
from ..store import LoadedCourse, Source, write_tables
from ..store.config import Config, only_choices


def compare(
    source: "Source | Mapping[str, Source]",
    methods: str | Method | Iterable[str | Method] | Mapping[str, str | Method] | None = None,
    *,
    out: str | PathLike[str] | None = None,
    shown: float = 0.2,
    splits: int = 8,
    staff: "Source | None" = None,
    authors: "Source | None" = None,
    relations: "Source | None" = None,
    scale: Scale | None = None,
    staff_scale: Scale | None = None,
    count_self: bool | None = None,
    seed: int | None = None,
    jobs: int | None = None,
    progress: Progress = silent,
    **reading: object,
) -> Comparison:
    """Score methods on the same random `splits`, each showing them the share `shown` of the staff's grades.

    A method is a name, a name with settings such as "resan:heads=2,per=assignment", or a `Method` of your own; in a
    mapping, the keys label them. The default is every installed method. The plain mean and the mean plus the staff's
    offset are always there. `jobs` is joblib's number of workers, and the other arguments are those of `grade`.
    """
    options = {"staff": staff, "authors": authors, "relations": relations, "count_self": count_self, "seed": seed}
    loaded = LoadedCourse.open(source, scale=scale, staff_scale=staff_scale, **options, **only_choices(reading))
    entrants = _entrants([name for name in METHODS if installed(name)] if methods is None else methods, loaded.config)
    comparison = compare_methods(AnswerKey(loaded), entrants, shown, splits, loaded.config.seed, jobs, progress)
    if out is not None:
        write_tables(out, comparison.files, loaded.paths)
    return comparison


def _entrants(
    methods: str | Method | Iterable[str | Method] | Mapping[str, str | Method], config: Config
) -> dict[str, Method]:
    if isinstance(methods, str | Method | type):
        methods = [methods]
    labelled = methods.items() if isinstance(methods, Mapping) else ((None, each) for each in methods)
    entrants: dict[str, Method] = dict(BASELINES)
    for label, given in labelled:
        method = _from_text(given, config) if isinstance(given, str) else create(given)
        label = label or (given.strip() if isinstance(given, str) else _label(method))
        if entrants.setdefault(label, method) != method:
            raise PeerageError(f"Two methods are called {label}. Pass a dict to give each a name of its own.")
    return entrants


def _from_text(text: str, config: Config) -> Method:
    """Read NAME or NAME:SETTING=VALUE,... The course's own method starts from the settings that the course keeps."""
    name, _, pairs = (part.strip() for part in text.partition(":"))
    name = name.lower()
    settings = {}
    for pair in filter(None, pairs.split(",")):
        setting, equals, value = pair.partition("=")
        if not equals:
            raise PeerageError(f"Give a method's settings as in hamer:variant=sqrt,iterations=50, not {text!r}.")
        settings[setting.strip().replace("-", "_")] = value.strip()
    return method_for(config, BASELINES.get(name, name), settings)


def _label(method: Method) -> str:
    """The name, and the settings that are not at their defaults."""
    defaults = {field.name: field.default for field in msgspec.structs.fields(method)}
    changed = [f"{name}={value}" for name, value in msgspec.structs.asdict(method).items() if value != defaults[name]]
    return name_of(method) + (":" + ",".join(changed) if changed else "")
