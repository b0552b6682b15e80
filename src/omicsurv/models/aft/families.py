"""The generalized F family and its special cases, as bounds on the likelihood kernel's parameters."""

from dataclasses import dataclass
from math import asinh, log, log1p, sqrt

from omicsurv._kernels.generalized_f import Form

# The likelihood often rises for ever towards a law with a hard edge or a corner. These end the search.
MAX_Q, MAX_P, MIN_SCALE, MAX_SCALE = 100.0, 1e4, 1e-8, 1e4

Span = tuple[float, float]


@dataclass(frozen=True)
class Family:
    """The ranges of log scale and of the two shapes, and the families that are special cases of this one."""

    form: Form
    log_scale: Span
    first: Span
    second: Span
    nested: tuple[str, ...] = ()

    @property
    def lower(self) -> tuple[float, float, float]:
        return self.log_scale[0], self.first[0], self.second[0]

    @property
    def upper(self) -> tuple[float, float, float]:
        return self.log_scale[1], self.first[1], self.second[1]

    def position(self, scale: float, Q: float, P: float) -> tuple[float, float, float]:
        """The kernel's parameters for a member of this family."""
        delta = sqrt(Q * Q + 2 * P)
        if self.form == Form.BURR:
            return log(scale), self.first[0], 2 * log(delta)
        if self.form == Form.SCALED_F:
            return log(scale), Q / delta, 0.0
        return log(scale), asinh(Q), log1p(P)


_SCALE, _TIED_SCALE = (log(MIN_SCALE), log(MAX_SCALE)), (log(MIN_SCALE), log(MAX_Q))
_Q, _P, _BURR = (-asinh(MAX_Q), asinh(MAX_Q)), (0.0, log1p(MAX_P)), (0.0, 2 * log(MAX_Q))
_ZERO = (0.0, 0.0)


def fixed_shape(Q: float, P: float, log_scale: Span = _SCALE) -> Family:
    return Family(Form.PRENTICE, log_scale, (asinh(Q), asinh(Q)), (log1p(P), log1p(P)))


FAMILIES = {
    "genf": Family(Form.PRENTICE, _SCALE, _Q, _P, ("gengamma", "genloglogistic", "burr3", "burr12", "f")),
    "gengamma": Family(Form.PRENTICE, _SCALE, _Q, _ZERO, ("weibull", "lognormal", "gamma")),
    "weibull": fixed_shape(1, 0),
    "exponential": fixed_shape(1, 0, _ZERO),
    "gamma": Family(Form.SCALED_F, _TIED_SCALE, (1.0, 1.0), _ZERO, ("exponential",)),
    "lognormal": fixed_shape(0, 0),
    "loglogistic": fixed_shape(0, 1),
    "genloglogistic": Family(Form.PRENTICE, _SCALE, _ZERO, _P, ("loglogistic", "lognormal")),
    "burr3": Family(Form.BURR, _SCALE, (-1.0, -1.0), _BURR, ("loglogistic",)),
    "burr12": Family(Form.BURR, _SCALE, (1.0, 1.0), _BURR, ("loglogistic", "weibull")),
    "f": Family(Form.SCALED_F, _TIED_SCALE, (-1.0, 1.0), _ZERO, ("gamma",)),
}

# Shapes (Q, P) on the way to each limit of a family, where the likelihood may have a second peak.
_RIGHT_EDGE, _LEFT_EDGE = ([(sign * Q, 0.0) for Q in (2.5, 6, 15, 40)] for sign in (1, -1))
_BURR_EDGE = [((m - 1) / sqrt(1 + m), 2 * m / (1 + m)) for m in (8, 40, 250, 1600)]
_CORNERS = [
    [(skew * delta, delta**2 * (1 - skew**2) / 2) for delta in (4, 12, 40)] for skew in (0, 0.6, -0.6)
]
FAR_SHAPES = {
    "gengamma": [_RIGHT_EDGE, _LEFT_EDGE],
    "genloglogistic": _CORNERS[:1],
    "burr3": [_BURR_EDGE],
    "burr12": [[(-Q, P) for Q, P in _BURR_EDGE]],
    "genf": _CORNERS[1:],
}
