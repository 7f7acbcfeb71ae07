"""The default method: a model of the graders, calibrated against the staff's grades."""

import numpy as np
from threadpoolctl import threadpool_limits

from ...course.model import Course
from ..base import Context, Estimate, Method
from ..verification import how_verified
from .adjustments import adjust, review_weights
from .calibration import calibrate
from .intervals import interval
from .raters import Raters

_SETTLED = 0.01  # of the scale, between the last two sweeps


class Auto(Method, frozen=True):
    """Needs no settings and no staff grades, and uses whatever the course has."""

    def fit(self, course: Course, context: Context) -> Estimate:
        if not len(course.reviews):
            return Estimate(course.peer_mean)
        with threadpool_limits(1, "blas"):  # the matrices are small, and its threads stall on a busy machine
            reading = Raters(course, context).read()
            adjustments = adjust(course, reading)
            calibrated = calibrate(course, reading, adjustments)
        grade = (course.peer_mean + sum(calibrated.adjustments.values())).clip(0, 1)
        low, high = interval(course, grade, calibrated.variance, reading.steps)
        return Estimate(
            grade,
            low,
            high,
            weight=review_weights(course, adjustments, calibrated.trust),
            reputation=reading.reputation,
            bias=reading.bias,
            adjustments=calibrated.adjustments,
            uncertainty=calibrated.uncertainty,
            distrusted=adjustments.careful_reviews < np.minimum(course.review_count / 4, 0.5),
            converged=reading.change < _SETTLED,
            iterations=reading.sweeps,
            messages=how_verified(course),
        )
