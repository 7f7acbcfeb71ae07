"""Compare methods on a course."""

from collections.abc import Iterable, Mapping
from os import PathLike

from ..course.scales import Scale
from ..evaluation.comparison import Comparison, compare_methods
from ..evaluation.splits import AnswerKey
from ..methods import Method
from ..methods.base import Progress, silent
from ..store import LoadedCourse, Source, write_tables
from ..store.config import only_choices
from .entrants import entrants_of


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
    entrants = entrants_of(methods, loaded.config)
    comparison = compare_methods(AnswerKey(loaded), entrants, shown, splits, loaded.config.seed, jobs, progress)
    if out is not None:
        write_tables(out, comparison.files, loaded.paths)
    return comparison
