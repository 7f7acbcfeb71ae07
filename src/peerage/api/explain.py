"""Explain one grade."""

from collections.abc import Mapping
from typing import Any

from ..grading.explanation import Explanation, explain_grade
from ..grading.result import Result
from ..store import Source
from .grade import grade


def explain(
    source: "Result | Source | Mapping[str, Source]", submission: str, assignment: str | None = None, **options: Any
) -> Explanation:
    """The plain mean, then named adjustments that add up exactly to the submission's grade.

    `source` is a result, or else anything that `grade` takes, with the same `options`.
    """
    return explain_grade(source if isinstance(source, Result) else grade(source, **options), submission, assignment)
