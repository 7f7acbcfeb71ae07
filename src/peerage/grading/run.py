"""Grade a loaded course."""

from collections.abc import Mapping

from .. import methods
from ..course.errors import PeerageError
from ..methods import Context, Method
from ..methods.base import Progress, silent
from ..methods.by_kind import fit_course
from ..registry import name_in
from ..store import LoadedCourse
from ..store.config import FILE, Config
from .checks import CheckPlan
from .result import Result
from .tables import tabulate


def method_for(
    config: Config, given: str | Method | None = None, settings: Mapping[str, object] | None = None
) -> Method:
    """The given method, or else the course's. The course's own, by name, starts from the settings that it keeps."""
    stored = config.method or methods.DEFAULT
    given = given or name_in(stored)
    if not (isinstance(given, str) and name_in(given) == name_in(stored)):
        return methods.create(given, settings)
    try:
        kept = methods.joined_settings(stored, config.settings)
    except PeerageError as error:
        raise PeerageError(f"{FILE}: {error}") from None
    return methods.create(given, settings, kept)


def grade_loaded(
    loaded: LoadedCourse, method: Method | None = None, progress: Progress = silent, plan: CheckPlan | None = None
) -> Result:
    method, plan = method or method_for(loaded.config), plan or CheckPlan()
    plan.verify(loaded.course)
    estimate = fit_course(method, loaded.course, Context(loaded.config.seed, loaded.history, progress))
    return tabulate(loaded, method, estimate, plan)
