"""Students who over-mark each other's work."""

import numpy as np

from ...course.arrays import Bools, Floats, Ints, find, group_mean, group_sum
from ...course.model import Course
from .reference import FINEST, TYPICAL_REVIEWS, Judged, mean_of_others, sum_of_others

FAVOUR = 2.0  # what an accomplice adds, in standard deviations of an honest score, as far as the scale allows
ACCOMPLICES = 3  # in a typical ring
INSIDER = 0.2  # the weight of a partner's review in saying what is normal
ODDS = 200  # how much better collusion must explain a grader's scores than honesty does
_RETURNED = 3  # a pair's evidence is at most so many times that of its weaker side
_MOST_SURPRISE = 3  # standard deviations


def colluding(course: Course, judged: Judged) -> Bools:
    """Per person: favours partners, who are declared friends, or classmates who review them and return the favour."""
    people, ties = len(course.people), course.ties
    review, author = course.authors_of(judged.item)
    grader = judged.grader[review]
    # Number the two ways between a pair 2n and 2n + 1, so that sorting puts them side by side.
    way = 2 * (np.minimum(grader, author) * people + np.maximum(grader, author)) + (grader > author)
    ways = np.sort(way)
    friends = (ties.student * people + ties.other)[ties.weight > 0]
    mutual = ways[1:][(ways[1:] ^ ways[:-1]) == 1] // 2
    pairs = np.sort(np.concatenate([friends, mutual[find(friends, mutual) < 0]]))
    pair = find(pairs, way // 2)
    review, way = review[pair >= 0], (2 * pair + way % 2)[pair >= 0]
    if not len(review):
        return np.zeros(people, bool)

    # One row for each pair, one column for each of its two members as the grader.
    evidence = group_sum(way, _favour(course, judged, review), 2 * len(pairs)).reshape(-1, 2)
    reviewed = group_sum(way, None, 2 * len(pairs)).reshape(-1, 2) > 0
    # A favour must be returned: the weaker side caps the pair's evidence, so being favoured accuses nobody.
    returned = np.minimum(evidence[:, 0] + evidence[:, 1], _RETURNED * np.minimum(*evidence.T))
    evidence = np.where(find(friends, pairs)[:, None] >= 0, evidence, returned[:, None])[reviewed]
    member = np.column_stack(np.divmod(pairs, people))[reviewed]

    # Only some partners need be accomplices, and the more partners one has, the less one odd pair means.
    prior = ACCOMPLICES / (group_sum(member, None, people)[member] + ACCOMPLICES)
    return group_sum(member, np.logaddexp(np.log1p(-prior), np.log(prior) + evidence), people) > np.log(ODDS)


def _favour(course: Course, judged: Judged, chosen: Ints) -> Floats:
    """For the `chosen` reviews, the log likelihood ratio of a favour against an honest score by that grader."""
    outside = np.ones(len(judged.item))
    outside[chosen] = INSIDER
    consensus = mean_of_others(judged.item, judged.score, outside * judged.trust, judged.consensus)
    miss = judged.score - consensus
    record = sum_of_others(judged.grader, outside)
    leniency = sum_of_others(judged.grader, outside * miss) / (record + 1)
    surprise = miss - leniency
    typical = group_mean(judged.task, surprise**2, len(course.tasks), outside)[judged.task] + FINEST**2
    own = sum_of_others(judged.grader, outside * surprise**2)
    variance = np.maximum((own + TYPICAL_REVIEWS * typical) / (record + TYPICAL_REVIEWS), typical)
    deviation = np.sqrt(variance[chosen])
    favour = ((1 - consensus - leniency)[chosen] / deviation).clip(0, FAVOUR)
    return favour * ((surprise[chosen] / deviation).clip(-_MOST_SURPRISE, _MOST_SURPRISE) - favour / 2)
