"""The highest likelihood in a family: climbed from its special cases, and from the way to its limits."""

from dataclasses import dataclass, replace
from math import sqrt

import numpy as np

from omicsurv._kernels.generalized_f import Form, Likelihood, prentice_form
from omicsurv.foundations.arrays import Floats
from omicsurv.models.aft.families import FAMILIES, FAR_SHAPES, MAX_P, MAX_Q, MIN_SCALE, Family, fixed_shape
from omicsurv.models.aft.generalized_f import GeneralizedF
from omicsurv.models.aft.sample import Sample


@dataclass(frozen=True)
class Peak:
    """`theta` is the kernel's: the intercept, slopes on the sample's columns, log scale and two shapes."""

    theta: Floats
    law: GeneralizedF
    loss: float
    converged: bool


class Search:
    """Fits families to one sample, each of them once."""

    def __init__(self, sample: Sample) -> None:
        order = np.argsort(~sample.event, kind="stable")
        columns = np.ones((len(sample.columns) + 1, len(order)))
        columns[1:] = sample.columns[:, order]
        self.centre = float(np.average(sample.log_time, weights=sample.weights))
        self.likelihood = Likelihood(
            columns, sample.log_time[order] - self.centre, sample.weights[order], sample.event.sum()
        )
        slopes = sample.least_squares()
        spread = max(
            sample.spread(sample.residuals(slopes)), 1e-3 * sample.spread(sample.log_time), MIN_SCALE
        )
        self._rough = Peak(np.r_[0.0, slopes, 0, 0, 0], GeneralizedF(spread, 0, 0), np.inf, False)
        # The exponential's scale cannot widen, so it starts with no patient far up its steep right tail.
        top = sample.residuals(slopes).max() - self.centre
        self._unit_scale = replace(self._rough, theta=np.r_[top - 2, slopes, 0, 0, 0])
        # A second peak gains by laying an edge through as many patients as there are coefficients.
        self._deepest_valley = 3.0 + len(columns)
        self._found: dict[str, Peak] = {}

    def best(self, name: str) -> Peak:
        if name not in self._found:
            self._found[name] = self._search(name)
        return self._found[name]

    def _search(self, name: str) -> Peak:
        family = FAMILIES[name]
        if not family.nested:
            _, Q, P = prentice_form(family.form, *family.lower)
            start = self._unit_scale if name == "exponential" else self._found.get("lognormal", self._rough)
            return self._at_shape(start, Q, P, family)
        start = min(map(self.best, family.nested), key=lambda peak: peak.loss)
        if family.form == Form.SCALED_F and self._rough.law.scale < 0.2 * start.law.scale:
            # A narrow law is far from the exponential, and nearly normal.
            scale = self._rough.law.scale
            peaks = [self._climb(family, self._rough, GeneralizedF(scale, scale, 0))]
        else:
            peaks = []
        near = min([*peaks, self._climb(family, start, start.law)], key=lambda peak: peak.loss)
        best = near
        for shapes in FAR_SHAPES.get(name, ()):
            far = self._far_peak(family, near, shapes)
            if far is not None and far.loss < best.loss - 1e-7:
                best = far
        return self._at_limit(family, best) if best.law.is_extreme and name in FAR_SHAPES else best

    def _at_limit(self, family: Family, peak: Peak) -> Peak:
        """Newton's method crawls along the curved ridge that leads to a limit, so try the limit itself."""
        Q, P = peak.law.Q, peak.law.P
        if family.form == Form.BURR:
            _, Q, P = prentice_form(family.form, *family.upper)
        else:
            outwards = 1 / max(abs(Q) / MAX_Q, sqrt(P / MAX_P))
            Q, P = Q * outwards, P * outwards**2
        limit = self._at_shape(peak, Q, P, fixed_shape(Q, P))
        return min(self._climb(family, limit, limit.law), peak, key=lambda each: each.loss)

    def _far_peak(self, family: Family, near: Peak, shapes: list[tuple[float, float]]) -> Peak | None:
        """Follow the shapes outwards, and climb from where the likelihood rises along them."""
        point = near if near.law.Q**2 + near.law.P < 10 else self.best("lognormal")
        rising, before = None, np.inf
        for Q, P in shapes:
            point = self._at_shape(point, Q, P, fixed_shape(Q, P))
            if point.loss > near.loss + self._deepest_valley:
                break
            if point.loss < near.loss or point.loss < before < np.inf:
                rising = point if rising is None or point.loss < rising.loss else rising
            before = point.loss
        return None if rising is None else self._climb(family, rising, rising.law)

    def _at_shape(self, start: Peak, Q: float, P: float, family: Family) -> Peak:
        # The variance of the standard law is near 1 + Q² + P.
        scale = start.law.scale * sqrt((1 + start.law.Q**2 + start.law.P) / (1 + Q**2 + P))
        return self._climb(family, start, GeneralizedF(scale, Q, P))

    def _climb(self, family: Family, start: Peak, law: GeneralizedF) -> Peak:
        theta = start.theta.copy()
        theta[-3:] = family.position(law.scale, law.Q, law.P)
        theta, loss, converged = self.likelihood.minimise(family.form, theta, family.lower, family.upper)
        return Peak(theta, GeneralizedF(*prentice_form(family.form, *theta[-3:])), loss, converged)
