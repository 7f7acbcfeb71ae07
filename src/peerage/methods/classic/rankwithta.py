"""RankwithTA (Fang et al., 2017), as GCN-SOAN's authors implement it."""

from typing import Annotated

import numpy as np
from msgspec import Meta

from ...course.arrays import Floats
from ...course.errors import PeerageError
from ...course.model import Course
from .peerrank import PeerRank


class RankWithTA(PeerRank, frozen=True):
    """Generalised PeerRank in which staff grades replace the estimates that graders are weighed and judged by."""

    alpha: Annotated[float, Meta(gt=0, le=1)] = 0.8
    beta: Annotated[float, Meta(ge=0, lt=1)] = 0.1

    def known(self, course: Course) -> Floats:
        if np.isnan(course.staff).all():
            raise PeerageError(
                "The method rankwithta needs staff grades, and this course has none that is a check. Add a staff table "
                "(submission, score), or use peerrank, which is the same rule without them."
            )
        return course.staff
