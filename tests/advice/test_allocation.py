from collections import Counter

import numpy as np
import polars as pl
import pytest
from scipy import sparse
from scipy.optimize import linprog
from scipy.sparse.csgraph import connected_components

import peerage
from peerage import PeerageError, methods
from peerage.advice.allocation.draft import DraftAllocation


def roster(size):
    return pl.DataFrame({"student": [str(student) for student in range(size)]})


def ties(pairs):
    return pl.DataFrame(list(pairs), {"student": pl.Int64, "other": pl.Int64}, orient="row")


def pairs(rows):
    return [(int(grader), int(work)) for grader, work in rows.select("grader", "submission").iter_rows()]


def parts(rows, size, offset):
    grader, work = np.array(pairs(rows)).T
    return connected_components(sparse.coo_array((np.ones(len(work)), (grader, offset + work)), (size + offset,) * 2))[
        0
    ]


def is_feasible(allowed, reviews):
    """Exact, since the linear programme of a bipartite matching has whole-number corners."""
    graders, size = allowed.shape
    written, received = np.kron(np.eye(graders), np.ones(size)), np.kron(np.ones(graders), np.eye(size))
    load = graders * reviews / size
    limits = np.repeat([np.ceil(load), -np.floor(load)], size)
    bounds = [(0, int(may)) for may in allowed.ravel()]
    return linprog(
        np.zeros(allowed.size), np.vstack([received, -received]), limits, written, [reviews] * graders, bounds
    ).success


def tight_class(seed):
    rng = np.random.default_rng(seed)
    size = rng.integers(3, 9)
    team = np.append(np.arange(size), rng.integers(size, size=rng.integers(6)))
    tied = np.triu(rng.random((len(team), len(team))) < rng.uniform(0, 0.4), 1)
    course = {
        "authors": roster(len(team)).with_columns(submission=team),
        "relations": ties(np.argwhere(tied).tolist()),
        "initial": pl.DataFrame({"grader": range(len(team)), "reputation": rng.random(len(team)) * (seed % 2)}),
    }
    allowed = ~((tied | tied.T | np.eye(len(team), dtype=bool)) @ (team[:, None] == np.arange(size)))
    return course, allowed, max(1, int(allowed.sum(axis=1).min() - rng.integers(2)))


@pytest.mark.parametrize(("trading", "seeds"), [(True, range(15)), (False, range(15, 70))])
def test_tight_classes_are_allocated_exactly_when_they_can_be(trading, seeds, monkeypatch):
    if not trading:  # leaves all the work to the flow
        monkeypatch.setattr(DraftAllocation, "improve", lambda draft: None)
    outcomes = set()
    for course, allowed, reviews in map(tight_class, seeds):
        outcomes.add(feasible := is_feasible(allowed, reviews))
        if not feasible:
            with pytest.raises(PeerageError, match=r"[Tt]eams and ties"):
                peerage.allocate(course, reviews=reviews)
            continue
        given = np.zeros(allowed.shape, int)
        np.add.at(given, tuple(np.array(pairs(peerage.allocate(course, reviews=reviews))).T), 1)
        assert (given <= allowed).all()
        assert (given.sum(axis=1) == reviews).all()
        assert np.ptp(given.sum(axis=0)) <= 1
    assert outcomes == {True, False}


def test_a_bottleneck_is_named():
    clique = ties((a, b) for a in range(4) for b in range(a))
    with pytest.raises(PeerageError, match="0, 1, 2, 3 may review too few"):
        peerage.allocate(roster(7), reviews=2, relations=clique)


@pytest.mark.parametrize("reviews", [1, 2, 3])
@pytest.mark.parametrize("size", [9, 200])
def test_the_class_is_connected_and_nobody_reviews_their_reviewer(size, reviews):
    for seed in range(3):
        rows = peerage.allocate(roster(size), reviews=reviews, seed=seed)
        assert parts(rows, size, offset=size if reviews > 1 else 0) == 1
        assert set(pairs(rows)).isdisjoint((work, grader) for grader, work in pairs(rows))


def test_a_tight_class_is_connected_where_single_trades_cannot_do_it():
    course, allowed, reviews = tight_class(362)
    assert parts(peerage.allocate(course, reviews=reviews), len(allowed), offset=0) == 1


def test_a_class_that_ties_split_is_reported():
    told = []
    peerage.allocate(
        roster(8), reviews=2, relations=ties((a, b) for a in range(4) for b in range(4, 8)), tell=told.append
    )
    assert any("2 groups" in message for message in told)


def test_pairs_do_not_meet_again():
    first = peerage.allocate(roster(20), "hw1")
    second = peerage.allocate({"students": roster(20), "allocation": first}, "hw2")
    assert set(map(frozenset, pairs(first))).isdisjoint(map(frozenset, pairs(second)))


def test_each_submission_gets_one_grader_from_each_third():
    initial = pl.DataFrame({"grader": [0, *range(60)], "reputation": [99, *range(60)]})
    rows = peerage.allocate(roster(60), initial=initial)
    assert len({(grader // 20, work) for grader, work in pairs(rows)}) == 180


def test_earlier_reviews_reveal_who_is_reliable(monkeypatch):
    monkeypatch.setattr(methods, "DEFAULT", "hamer")
    earlier = peerage.allocate(roster(60), "hw1", reviews=12)
    scores = [50 + (grader < 10) * 40 * (-1) ** work for grader, work in pairs(earlier)]
    rows = peerage.allocate(earlier.with_columns(score=pl.Series(scores)), "hw2")
    assert max(Counter(work for grader, work in pairs(rows) if grader < 10).values()) == 1


def test_students_who_left_get_nothing():
    authors = roster(9).with_columns(submission=pl.Series([0, 0, 2, 3, 4, 5, 6, 7, 8]))
    students = roster(10).with_columns(left=pl.col("student").is_in(["1", "2"]))
    rows = pairs(peerage.allocate({"authors": authors, "students": students}, reviews=5, relations=ties([(1, 3)])))
    assert {grader for grader, _ in rows} == {0, 3, 4, 5, 6, 7, 8, 9}
    assert {work for _, work in rows} == {0, 3, 4, 5, 6, 7, 8}
    assert (3, 0) not in rows


def test_the_seed_matters_and_the_order_of_rows_does_not():
    course = {
        "authors": roster(40).with_columns(submission=np.arange(40) // 3),
        "relations": ties((a, a + 7) for a in range(30)),
    }
    shuffled = {kind: rows.sample(fraction=1, shuffle=True, seed=1) for kind, rows in course.items()}
    assert peerage.allocate(course).equals(peerage.allocate(shuffled))
    assert not peerage.allocate(course).equals(peerage.allocate(course, seed=1))


def sectioned(sections):
    return roster(len(sections)).with_columns(section=pl.Series([each.strip() or None for each in sections]))


def test_reviews_stay_within_sections_and_avoid_ties():
    sections = "ABABABABABAB"
    rows = peerage.allocate(sectioned(sections), reviews=3, within_sections=True, relations=ties([(0, 2), (0, 1)]))
    given = pairs(rows)
    assert all(sections[grader] == sections[work] and grader != work for grader, work in given)
    assert not {(0, 2), (2, 0)} & set(given)
    for side in zip(*given, strict=True):
        assert Counter(side) == dict.fromkeys(range(12), 3)


def test_a_team_that_spans_sections_is_reviewed_in_that_of_most_members():
    authors = pl.DataFrame({"student": range(8), "submission": [0, 0, 2, 3, 0, 5, 6, 7]})
    given = pairs(peerage.allocate(sectioned("AAAABBBB"), reviews=2, within_sections=True, authors=authors))
    assert {grader for grader, work in given if work == 0} == {2, 3}
    assert {work for grader, work in given if grader == 4} <= {5, 6, 7}


@pytest.mark.parametrize(
    ("sections", "problem"),
    [
        ("AAAABBB", "Section B cannot review itself. With 3 submissions, an author can review 2 at most"),
        ("AAAAB", "Section B cannot review itself. There is only one submission"),
        ("AAAA ", "needs a `section` for everyone in the students table, and there is none for 4"),
    ],
)
def test_a_section_that_is_too_small_is_named(sections, problem):
    with pytest.raises(PeerageError, match=problem):
        peerage.allocate(sectioned(sections), reviews=3, within_sections=True)
