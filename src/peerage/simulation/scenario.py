"""What a simulated course is like. Qualities, leniencies and noise are fractions of the scale."""

from typing import Annotated, Literal

import msgspec
import numpy as np
from msgspec import Meta

from ..course.arrays import Ints
from ..course.errors import PeerageError
from ..course.kinds import CONTRIBUTION

MOST_ROWS = 200_000_000

Share = Annotated[float, Meta(ge=0, le=1)]
Spread = Annotated[float, Meta(ge=0, le=2)]  # a standard deviation
Shift = Annotated[float, Meta(ge=-1, le=1)]
Factor = Annotated[float, Meta(ge=0.1, le=10)]
Count = Annotated[int, Meta(ge=1, le=1000)]
Mark = Annotated[int, Meta(ge=-1_000_000, le=1_000_000)]


class Scenario(msgspec.Struct, frozen=True, forbid_unknown_fields=True, kw_only=True):
    """The defaults are the default class of the ReSAN paper (section 5.3)."""

    # The course
    students: Annotated[int, Meta(ge=2, le=10_000_000)] = 500
    reviews: Annotated[int, Meta(ge=1)] = 3  # by each student in each round, or all the others' work if there is less
    staff: Share = 0.1  # of each assignment's submissions, graded by staff
    assignments: Count = 1
    categories: Count = 1  # the assignments take them in turn
    rounds: Count = 1
    calibration: Annotated[int, Meta(ge=0, le=100)] = 0  # staff-graded samples that everyone reviews first
    team_size: Count = 1
    self_ratings: bool = False
    kind: Literal["scores", "ranks", "comparisons", "contribution"] = "scores"  # what the graders hand in

    # The scales
    criteria: Count = 1  # more than one makes a rubric
    criterion_categories: Count = 1  # the criteria take them in turn
    peer_min: Mark = 0  # of one score, so of each criterion in a rubric
    peer_max: Mark = 1
    staff_min: Mark = 0  # of the total; read only with `staff_max`
    staff_max: Mark | None = None  # the peers' scale if not given
    whole_marks: bool = False

    # The work: a mixture of two Gaussians
    weak_share: Share = 0.2
    weak_mean: Share = 0.3
    weak_spread: Spread = 0.1
    strong_mean: Share = 0.7
    strong_spread: Spread = 0.1
    ceiling: Annotated[float, Meta(ge=0.1, le=1)] = 1.0  # the quality that already earns full marks
    persistence: Share = 0.5  # how much of a student's work is their lasting ability
    difficulty_spread: Spread = 0.0  # between assignments
    criterion_spread: Spread = 0.1  # between the criteria of one submission
    improvement: Shift = 0.1  # on average, from one round to the next

    # What all peers have in common
    leniency: Shift = 0.0  # the paper's alpha
    noise: Spread = 0.25  # the paper's sigma max
    skill_effect: Shift = 0.0  # the paper's beta: the part of the noise that perfect work of one's own removes
    contrast: Annotated[float, Meta(ge=0, le=10)] = 1.0  # the slope of peers' scores against the staff's
    curve: Factor = 1.0  # peers see quality to this power
    shared_error: Spread = 0.0  # what all reviewers of a submission misjudge alike
    assignment_leniency_spread: Spread = 0.0
    self_inflation: Shift = 0.1

    # How graders differ
    leniency_spread: Spread = 0.0
    noise_spread: Spread = 0.0  # of the logarithm of a grader's noise
    drift: Share = 0.0  # the part of the variance in those two traits that is renewed with each assignment
    specialisation: Share = 0.0  # the part of it that is particular to a category

    # Carelessness
    missing: Share = 0.0  # of reviews, left blank
    flat_graders: Share = 0.0  # give one mark to everything
    zero_graders: Share = 0.0  # enter 0 for half of their reviews
    random_graders: Share = 0.0

    # Strategy
    friendship: Share = 0.0  # the paper's p: the chance that two students are friends, who give each other full marks
    rivalry: Share = 0.0
    rival_penalty: Share = 0.3
    declared_ties: bool = True  # whether `relations` lists the friends and rivals
    colluders: Share = 0.0  # of students, in undeclared rings that give their members full marks
    ring_size: Annotated[int, Meta(ge=2, le=100)] = 4
    ring_access: Share = 0.0  # the chance of getting to review a fellow member's work, beyond the allocation

    # Teammates' ratings, with the kind `contribution`. The shares are of teams
    contribution_spread: Spread = 0.15  # of members' work, where 1 is an equal share
    free_riders: Share = 0.2
    self_servers: Share = 0.0  # one member gives themselves top marks and the others less than they are due
    grudges: Share = 0.0  # one member gives another the bottom mark

    def __post_init__(self) -> None:
        written = min(self.reviews, self.teams - 1) + (self.ring_size if self.colluders else 0)
        written = self.team_size if self.kind == CONTRIBUTION else written
        scores = self.students * self.criteria * (written * self.rounds * self.assignments + self.calibration)
        ties = (self.friendship + self.rivalry) * self.students**2 / 2
        rules = {
            f"it would hold over {MOST_ROWS:,} scores and ties; ask for fewer": scores + ties <= MOST_ROWS,
            "peer_max must be above peer_min": self.peer_max > self.peer_min,
            "staff_max must be above staff_min": self.staff_max is None or self.staff_max > self.staff_min,
            "comparisons have one round": self.kind != "comparisons" or self.rounds == 1,
            "an order has one criterion": not self.ordered or self.criteria == 1,
            "staff_min needs staff_max": self.staff_max is not None or self.staff_min == 0,
            "team_size must be below students, so that there is other work to review": self.team_size < self.students,
            "teammates' ratings need a team_size from 2 to 100": self.kind != CONTRIBUTION
            or 2 <= self.team_size <= 100,
            "criterion_categories must be at most criteria": self.criterion_categories <= self.criteria,
            "friendship and rivalry must add up to at most 1": self.friendship + self.rivalry <= 1,
            "flat_graders, zero_graders, random_graders and colluders must add up to at most 1": (
                self.flat_graders + self.zero_graders + self.random_graders + self.colluders <= 1 + 1e-9
            ),
        }
        for rule, holds in rules.items():
            if not holds:
                raise PeerageError(rule)

    def with_fields(self, /, **fields: object) -> "Scenario":
        """A copy with these fields changed and every bound checked. Values may be text, as on the command line."""
        values = msgspec.structs.asdict(self) | fields
        plain = {name: value.item() if isinstance(value, np.generic) else value for name, value in values.items()}
        try:
            return msgspec.convert(plain, Scenario, strict=False)
        except msgspec.ValidationError as error:
            unknown = fields.keys() - self.__struct_fields__
            remedy = f" The fields are: {', '.join(self.__struct_fields__)}." if unknown else ""
            raise PeerageError(f"Bad scenario: {str(error).replace('$.', '')}.{remedy}") from None

    @property
    def teams(self) -> int:
        """Student `i` belongs to team `i // team_size`; the last team may be short."""
        return -(-self.students // self.team_size)

    @property
    def team_of(self) -> Ints:
        """Each student's team."""
        return np.arange(self.students) // self.team_size

    @property
    def ordered(self) -> bool:
        """Whether graders rank the work or choose between pairs of it."""
        return self.kind in ("ranks", "comparisons")

    @property
    def peer_scale(self) -> tuple[int, int]:
        """The ends of a peer's total."""
        return self.criteria * self.peer_min, self.criteria * self.peer_max

    @property
    def staff_scale(self) -> tuple[int, int]:
        """The ends of the staff's total."""
        return self.peer_scale if self.staff_max is None else (self.staff_min, self.staff_max)


DEMO = Scenario(
    students=60,
    reviews=4,
    staff=0.15,
    assignments=3,
    peer_max=20,
    whole_marks=True,
    weak_mean=0.45,
    strong_mean=0.72,
    difficulty_spread=0.04,
    leniency=0.07,
    noise=0.1,
    skill_effect=0.4,
    contrast=0.85,
    shared_error=0.03,
    leniency_spread=0.05,
    noise_spread=0.3,
    drift=0.1,
    missing=0.05,
    flat_graders=0.04,
    random_graders=0.04,
)
