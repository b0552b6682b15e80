"""What the study found, in plain words."""

import re
from dataclasses import dataclass

import numpy as np

from omicsurv.foundations.errors import listed
from omicsurv.report.blocks import interval, joined, p_is, sentence_case
from omicsurv.report.study import MODEL_TITLES, Study

LEVEL = 0.05
# Less than this rounds to no gain in concordance.
_LEAST_GAIN = 0.005
_USUAL_COVARIATES = re.compile(r"(^|[\W_])(age|stage|grade|subtype)($|[\W_])", re.I)


@dataclass(frozen=True)
class Verdict:
    """`finding` is "clear", "doubtful" or "none"."""

    finding: str
    headline: str
    evidence: str


def verdicts(study: Study) -> list[Verdict]:
    if study.screen is not None:
        return [_screen_verdict(study)]
    return [_model_verdict(study, kind) for kind in study.models]


def unused_covariates(study: Study) -> str:
    """A caution for an analysis that is adjusted for nothing; otherwise blank."""
    if study.clinical_columns:
        return ""
    usual = [name for name in study.cohort.clinical_headings if _USUAL_COVARIATES.search(name)]
    offer = (
        f" {study.files[1]} has {listed(usual)}: the option --covariate adjusts for them." if usual else ""
    )
    return f"No clinical covariate was named, so the genes may only repeat what such columns tell.{offer}"


def _model_verdict(study: Study, kind: str) -> Verdict:
    summary = None if study.evaluation is None else study.evaluation.summary()
    title, key = MODEL_TITLES[kind], (kind, "concordance")
    if summary is None or key not in summary.index or np.isnan(summary.loc[key, "difference_lower"]):
        reason = "so this report makes no claim about its accuracy."
        return Verdict(
            "doubtful",
            "Predictive performance was not measured.",
            f"{sentence_case(title)} was not scored on enough held-out patients, {reason}",
        )
    row, columns = summary.loc[key], study.clinical_columns
    gain = interval(row[["difference", "difference_lower", "difference_upper"]], "+.3f")
    baseline = f"{joined(columns)} alone" if columns else "chance"
    evidence = (
        f"On held-out patients, {title} has a concordance of {row['mean']:.3f}, against "
        f"{row['clinical']:.3f} for {baseline}: a difference of {gain.replace('(', '(95% interval ')}."
    )
    # The factor model's global test covers its covariates too, and then says nothing of the genes.
    if kind in study.fits and not (kind == "factor" and study.covariates):
        p, given = study.fits[kind].global_p, f", given {joined(columns)}," if columns else ""
        evidence += f" The test that the genes are unrelated to survival{given} gives {p_is(p)}."
    subject = f"With {title}, the genes" if len(study.models) > 1 else "The genes"
    if row["difference_lower"] > 0 and row["difference"] >= _LEAST_GAIN:
        claim = f"improve on {baseline}" if columns else "predict survival better than chance"
        return Verdict("clear", f"{subject} {claim}.", evidence)
    if row["difference"] < _LEAST_GAIN:
        return Verdict(
            "none", f"{subject} add nothing to {joined(columns) if columns else 'chance'}.", evidence
        )
    return Verdict(
        "doubtful",
        f"{subject} add nothing certain: their gain over {baseline} is within its margin of error.",
        evidence,
    )


def _screen_verdict(study: Study) -> Verdict:
    p, found = study.screen["p"].dropna(), int((study.screen["q"] < LEVEL).sum())
    adjusted = f", adjusted for {joined(study.covariates)}" if study.covariates else ""
    evidence = (
        f"Of {len(p):,} genes tested{adjusted}, p is below {LEVEL} for {(p < LEVEL).sum():,}; chance alone "
        "would "
        f"give about {LEVEL * len(p):,.0f}."
    )
    subject = "No gene is" if not found else "1 gene is" if found == 1 else f"{found:,} genes are"
    headline = f"{subject} associated with survival at a false discovery rate of {LEVEL:.0%}."
    return Verdict("clear" if found else "none", headline, evidence)
