"""The generalized F family and its special cases."""

FAMILIES = (
    "genf", "gengamma", "weibull", "exponential", "gamma", "lognormal", "loglogistic",
    "genloglogistic", "burr3", "burr12", "f",
)  # fmt: skip
