"""The default method: a model of the graders, calibrated against the staff's checks. Equations are docs/auto.md's."""

import numpy as np
from threadpoolctl import threadpool_limits

from ...course.model import Course
from ..base import Context, Estimate, Method
from ..verification import how_verified
from .adjustments import adjust, review_weights
from .calibration import Calibration
from .intervals import interval
from .raters import fit_raters

_TRUSTED_REVIEWS, _TRUSTED_SHARE = 0.5, 0.25  # work with fewer careful reviews than both has none that is believed


class Auto(Method, frozen=True):
    """Needs no settings and no staff grades, and uses whatever the course has."""

    def fit(self, course: Course, context: Context) -> Estimate:
        if not len(course.reviews):
            return Estimate(course.peer_mean)
        with threadpool_limits(1, "blas"):  # the matrices are small, and its threads stall on a busy machine
            raters = fit_raters(course, context)
            adjustments = adjust(course, raters)
            calibrated = Calibration(course, raters, adjustments).fit()
        low, high = interval(course, calibrated, raters.steps)
        return Estimate(
            np.where(course.review_count > 0, calibrated.grade, np.nan),
            low,
            high,
            weight=review_weights(course, adjustments, calibrated.trust),
            reputation=raters.reputation,
            bias=raters.bias,
            adjustments=calibrated.steps,
            curve=calibrated.curve,
            uncertainty=calibrated.uncertainty,
            distrusted=adjustments.careful_reviews < np.minimum(_TRUSTED_SHARE * course.review_count, _TRUSTED_REVIEWS),
            converged=raters.converged,
            iterations=raters.sweeps,
            messages=how_verified(course),
        )
