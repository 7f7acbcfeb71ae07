"""How far each marker's checks lie above the average marker's.

A mixed model: mark - peers' view = level + slope * peers' view + assignment + piece + marker + noise. The piece's
term is shared by all who marked it, so double marking compares markers directly.
"""

import numpy as np

from ..arrays import Floats, Ints, group_mean, group_sum

_LEVEL, _SLOPE, _ASSIGNMENT = 0.5, 0.3, 0.025  # prior deviations; a course's assignments differ little in level
_MARKER, _LEAST_MARKER = 0.15, 0.03  # the deviation between markers to start from, and the least that is learned
_SCATTER, _ITS_WEIGHT = 0.12, 3  # of a mark about the peers' view in a usual course, and as how many checks that counts
_PIECE = 0.7  # the share of that variance that is the peers' error, and so the same for every marker
_FULL_SAY = 10  # checks from which a marker counts in full towards the average, so that one mark cannot set it
_ROUNDS = 5


def marker_leniency(marker: Ints, item: Ints, assignment: Ints, mark: Floats, peers: Floats, markers: int) -> Floats:
    """Per marker, in shares of full marks; 0 for one with no checks. The other arrays have an entry for each check."""
    count = group_sum(marker, None, markers)
    present = np.count_nonzero(count)
    if present < 2:
        return np.zeros(markers)
    from scipy.sparse import coo_array, hstack  # slow to import, and most courses name no markers
    from scipy.sparse.linalg import lsqr

    def indicators(group: Ints, size: int) -> coo_array:
        return coo_array((np.ones(len(group)), (np.arange(len(group)), group)), shape=(len(group), size))

    gap, pieces = mark - peers, np.unique(item, return_inverse=True)[1]
    standing = peers - group_mean(assignment, peers, 0)[assignment]
    by_marker, by_piece = indicators(marker, markers), indicators(pieces, pieces.max() + 1)
    background = hstack(
        [
            coo_array(np.column_stack([np.full(len(gap), _LEVEL), _SLOPE * standing])),
            _ASSIGNMENT * indicators(assignment, assignment.max() + 1),
        ]
    )
    between, scatter = _MARKER, _SCATTER
    for _ in range(_ROUNDS):
        # Each column is scaled by its prior deviation, which makes ridge regression give the posterior mean.
        design = hstack([between * by_marker, background, scatter * np.sqrt(_PIECE) * by_piece]).tocsc()
        effects = lsqr(design, gap, damp=scatter * np.sqrt(1 - _PIECE), atol=1e-12, btol=1e-12)[0]
        leniency, explained = between * effects[:markers], markers + background.shape[1]
        residual = gap - design[:, :explained] @ effects[:explained]
        scatter = np.sqrt((residual @ residual + _ITS_WEIGHT * _SCATTER**2) / (len(gap) - present + _ITS_WEIGHT))
        between = max(np.sqrt(leniency @ leniency / (present - 1)), _LEAST_MARKER)
    return (leniency - np.average(leniency, weights=np.minimum(count, _FULL_SAY))) * (count > 0)
