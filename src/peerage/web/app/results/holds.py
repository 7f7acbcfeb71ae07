"""An assignment's held grades, grouped by why, each group with what settles it in the app."""

from dataclasses import dataclass

import polars as pl

from ....course.identity import SUBMISSION
from ....course.orders import FEWEST_CHECKS
from ....gradebook.book import Gradebook
from ....gradebook.factors import NO_TOP, UNLINKED
from ....grading.factors import FACTOR_HOLDS
from ....grading.holds import SETTLED_BY
from ..exchange.wording import why_of
from ..state.graded_course import GradedCourse

_UNGRADED = "no score counts for it"
_SEVERAL = "several pieces with different grades are recorded as theirs"
_SETTLED_BY = (
    SETTLED_BY
    | {hold: cause for cause, hold in FACTOR_HOLDS.items()}
    | {NO_TOP: "top", UNLINKED: "link", _UNGRADED: "ungraded", _SEVERAL: "several"}
)
_TALK = "Talk to the team. Then open the student, where you can set their grade, excuse them or see the ratings."
_REMEDIES = {
    "reasons": "If your marks are on another scale, give it. Otherwise open each, and correct it or give its reason.",
    "reason": "Open the work, and correct your mark or give it a reason: check if it is an honest mark of quality.",
    "score": "Open the work and set that review aside, or state the scale if the score is right.",
    "scale": f"State the peers' scale, or mark at least {FEWEST_CHECKS} pieces yourself.",
    "criterion": "Open the work and mark it, or give that criterion a weight of 0.",
    "reviews": "Import the rest when they are in, or open the work and mark it yourself.",
    "mark": "Open the work and mark it yourself.",
    "ungraded": "Open the work and mark it yourself, with 0 if it was never handed in, or excuse its author.",
    "several": "Open the student, and set the grade that counts.",
    "waiting": "Import that review when it is in, or mark that work yourself.",
    "under_way": "Import them when they are in. If no more will come, let held grades out in the gradebook.",
    "order": f"Mark at least {FEWEST_CHECKS} pieces from along the order, or state the range of its grades.",
    "against": "See that place 1 meant the best, and mark more pieces. To keep your marks, confirm each as a check.",
    "lists": "If the judges chose from all the work, make its kind favourites. If not, import who was to rank what.",
    **dict.fromkeys(("cut", "raised", "slighted"), _TALK),
    "top": "State the scale.",
    "link": "Say which work the ratings adjust, or that they adjust none.",
}


@dataclass(frozen=True)
class Hold:
    why: str
    remedy: str
    settled_by: str
    reviewing: bool  # whether it is on grades for reviewing
    rows: pl.DataFrame  # a `title`, and either a `student` or the row of a submission's grade


def list_holds(graded: GradedCourse, book: Gradebook, assignment: str) -> list[Hold]:
    """Work that has no grade is here too, and so is a student who has several, since both also stay back."""
    students, holds = book.enrolled.filter(assignment=assignment), []
    ungraded = pl.when(pl.col("source") == "none", pl.col("submission").is_not_null()).then(pl.lit(_UNGRADED))
    several = pl.when(source="several").then(pl.lit(_SEVERAL))
    students = students.with_columns(hold=pl.coalesce("hold", ungraded, several))
    work = graded.grades.filter(assignment=assignment)
    of_work = () if graded.scale(assignment)["of_teammates"] else (_UNGRADED, *work["hold"].unique())
    for column in ("hold", "reviewing_hold"):
        for (hold,), held in students.drop_nulls(column).group_by(column, maintain_order=True):
            settled_by, reviewing = _SETTLED_BY.get(hold, ""), column == "reviewing_hold"
            if reviewing or hold not in of_work:
                rows = held.select("student", title=pl.coalesce("name", "student"))
            else:
                rows = work.join(held, on=SUBMISSION, how="semi")
                rows = rows.sort(pl.col("source") != "staff", "title", "submission")
            remedy = _REMEDIES.get(settled_by, f"{hold.partition('. ')[2]}.")
            holds.append(Hold(why_of(hold), remedy, settled_by, reviewing, rows))
    return holds
