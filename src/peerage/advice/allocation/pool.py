"""Who can review and what can be reviewed in one assignment, gathered from a course that may have no reviews yet."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy import sparse

from ...course.arrays import KEY_BITS, Bools, Floats, Ints, find, packed, runs
from ...course.errors import PeerageError, counted, listed
from ...course.identity import SUBMISSION
from ...course.remedies import Option
from ...course.roster import lists_the_class
from ...course.schedule import name_assignments
from ...course.tables import Remarks, Table, Tables, every_table
from ...course.teams import with_team_members


@dataclass(frozen=True)
class Pairs:
    """A set of pairs of positions, as sorted keys. A pair may be in it several times."""

    keys: Ints

    @classmethod
    def of(cls, first: Ints, second: Ints) -> "Pairs":
        return cls(np.sort(packed(first, second)))

    @property
    def ends(self) -> tuple[Ints, Ints]:
        return self.keys >> KEY_BITS, self.keys & (2**KEY_BITS - 1)

    def has(self, first: Ints, second: Ints) -> Bools:
        return find(self.keys, packed(first, second).ravel()).reshape(first.shape) >= 0

    def count(self, first: Ints, second: Ints) -> Ints:
        wanted = packed(first, second)
        return self.keys.searchsorted(wanted, "right") - self.keys.searchsorted(wanted)

    def among(self, firsts: Ints, seconds: Ints) -> "Pairs":
        """The pairs of these sorted positions, numbered by their places among them."""
        starts, stops = self.keys.searchsorted(packed(np.stack([firsts, firsts + 1]), np.zeros_like(firsts)))
        first = np.repeat(np.arange(len(firsts)), stops - starts)
        theirs = Pairs(self.keys[runs(starts, stops - starts)])
        second = find(seconds, theirs.ends[1])
        return Pairs.of(first[second >= 0], second[second >= 0])


@dataclass(frozen=True)
class Pool:
    """Graders and submissions, each sorted by id."""

    graders: pl.Series
    submissions: pl.Series
    own: Ints  # per grader, their submission or -1
    reliability: Floats  # per grader
    barred: Pairs  # grader and submission: their own, or that of someone they are tied to
    met: Pairs  # grader and submission: they have reviewed one of its authors, or been reviewed by one
    authors: pl.DataFrame  # submission, student

    def only(self, graders: Ints, submissions: Ints) -> "Pool":
        """The part of the pool at these sorted positions."""
        return Pool(
            self.graders.gather(graders),
            self.submissions.gather(submissions),
            find(submissions, self.own[graders]),
            self.reliability[graders],
            self.barred.among(graders, submissions),
            self.met.among(graders, submissions),
            self.authors,
        )


def name_tables(given: Tables) -> tuple[dict[str, Table], list[str]]:
    """Every table, with assignments filled in, and their order. Authors who name none hold for all assignments."""
    tables = every_table(given)
    authors = tables["authors"]
    named, order = name_assignments(tables | {"authors": authors.holding(authors.rows.drop_nulls("assignment"))})
    return named | {"authors": authors}, order


def next_assignment(tables: Tables, order: list[str]) -> str:
    """The only assignment, or else the first after all those that have reviews or an allocation."""
    if len(order) == 1:
        return order[0]
    begun = {name for kind in ("reviews", "allocation") for name in tables[kind].rows["assignment"].unique()}
    calibration = set(tables["assignments"].rows.filter("calibration")["assignment"])
    graded = [name for name in order if name not in calibration]
    start = max((index + 1 for index, name in enumerate(graded) if name in begun), default=0)
    if start == len(graded):
        raise PeerageError(
            f"No assignment is waiting for reviewers (the course has {listed(order, len(order))}). "
            f"Name one of them, or a new one, with {Option('assignment')}."
        )
    return graded[start]


def by_teams(tables: Tables, order: list[str], assignment: str) -> dict[str, Table]:
    """With the teams of the class list or of earlier work as the assignment's authors, as grading will find them."""
    authors = tables["authors"].rows
    shared = authors.filter(pl.col("student").n_unique().over(SUBMISSION) > 1)["submission"]
    teams = pl.concat([tables["students"].rows["team"], shared]).drop_nulls().unique()
    work = Table.of("allocation", teams.to_frame("submission").with_columns(assignment=pl.lit(assignment)))
    found = with_team_members({**tables, "allocation": work}, list(dict.fromkeys([*order, assignment])), Remarks())
    if not found.rows["assignment"].fill_null(assignment).is_in([assignment]).any():
        raise PeerageError("No teams are known. Add a `team` column to the class list, or list them in `authors`.")
    return {**tables, "authors": found}


def gather_pool(tables: Tables, assignment: str, history: pl.DataFrame, messages: list[str]) -> Pool:
    """`history` has `grader` and `reputation`; a grader's last row counts."""
    roster = tables["students"].rows
    authors = _authors(tables, assignment, messages)
    enrolled = pl.concat([roster["student"], authors["student"]]).unique().sort()
    gone = enrolled.is_in(roster.filter("left")["student"].implode())
    graders = enrolled.filter(~gone)
    submissions = authors.filter(pl.col("student").is_in(graders.implode()))["submission"].unique().sort()
    if gone.any():
        messages.append(f"Left out: {counted(int(gone.sum()), 'student')} who left.")
    if idle := int((~graders.is_in(authors["student"].implode())).sum()):
        messages.append(f"{counted(idle, 'student')} with no submission will review all the same.")

    people = pl.concat([graders, enrolled.filter(gone)])  # a tie to a member who left still bars the team's work
    wrote = _matrix(authors["student"], people, authors["submission"], submissions)

    def work_of_contacts(pairs: pl.DataFrame) -> sparse.csr_array:
        contacts = _matrix(pairs["student"], people, pairs["other"], people)
        return (contacts + contacts.T) @ wrote

    own = np.full(len(people), -1)
    np.maximum.at(own, *wrote.nonzero())
    ties = tables["relations"].rows.filter(pl.col("weight").fill_null(1) != 0)
    latest = history.drop_nulls("reputation").unique("grader", keep="last")
    known = graders.to_frame("grader").join(latest, on="grader", how="left", maintain_order="left")
    return Pool(
        graders,
        submissions,
        own[: len(graders)],
        known["reputation"].fill_null(1).to_numpy(),
        barred=Pairs.of(*(wrote + work_of_contacts(ties))[: len(graders)].nonzero()),
        met=Pairs.of(*work_of_contacts(_meetings(tables))[: len(graders)].nonzero()),
        authors=authors.select("submission", "student"),
    )


def _authors(tables: Tables, assignment: str, messages: list[str]) -> pl.DataFrame:
    """The assignment's authors; failing those, the standing ones; failing those, one submission for each student."""
    authors = tables["authors"].rows
    for rows in (authors.filter(assignment=assignment), authors.filter(pl.col("assignment").is_null())):
        if rows.height:
            return rows
    students = tables["students"].rows["student"]
    everyone = pl.concat([students, authors["student"], tables["reviews"].rows["grader"]]).unique()
    students = students if lists_the_class(len(students), len(everyone)) else everyone
    messages.append(f"No authors are listed for {assignment}, so each student has one submission, named like them.")
    return pl.DataFrame({"submission": students, "student": students})


def _meetings(tables: Tables) -> pl.DataFrame:
    """Each `student` who has reviewed, or was asked to review, the work of `other`."""
    asked = pl.concat(tables[kind].rows.select("grader", *SUBMISSION) for kind in ("reviews", "allocation")).unique()
    authors = tables["authors"].rows
    standing = authors.filter(pl.col("assignment").is_null()).select("submission", member="student")
    rows = asked.join(authors.select(*SUBMISSION, "student"), on=SUBMISSION, how="left")
    rows = rows.join(standing, on="submission", how="left")
    return rows.select(student="grader", other=pl.coalesce("student", "member", "submission"))


def _matrix(rows: pl.Series, row_ids: pl.Series, columns: pl.Series, column_ids: pl.Series) -> sparse.csr_array:
    """True for each pair of a row and a column whose ids are both known."""
    pairs = pl.DataFrame({"row": rows, "column": columns}).lazy()
    for name, ids in (("row", row_ids), ("column", column_ids)):
        pairs = pairs.join(ids.to_frame(name).with_row_index(f"{name}_at").lazy(), on=name)
    at = pairs.select("row_at", "column_at").collect().to_numpy().T
    return sparse.csr_array((np.ones(at.shape[1], bool), tuple(at)), shape=(len(row_ids), len(column_ids)))
