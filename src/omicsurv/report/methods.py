"""The methods paragraph, with the settings, versions and references."""

from collections.abc import Iterator
from typing import Any

from omicsurv import __version__
from omicsurv.foundations.versions import versions
from omicsurv.report.blocks import Block, Heading, Items, Section, Table, joined, number
from omicsurv.report.study import Study

_FACTOR_PAPER = (
    "Baek S, Ho Y-Y, Ma Y. Using sufficient direction factor model to analyze latent activities associated "
    "with breast cancer survival. Biometrics 2020; 76(4): 1340-1350. doi:10.1111/biom.13208"
)
_ACPR_PAPER = (
    "Spirko-Burns L, Devarajan K. Supervised dimension reduction for large-scale “omics” data with censored "
    "survival outcomes under possible non-proportional hazards. bioRxiv 586529"
)
_TRANSFORMS = {
    "log2": "Expression values x were replaced by log2(x + 1).",
    "log-cpm": "Counts were scaled to a million for each patient, and replaced by log2(x + 1).",
}
_RESPONSES = {
    "log-time": "log survival times",
    "rank": "the Kaplan-Meier mid-rank scores of the survival times, rescaled to the spread of log time",
}
_SCALES = {
    "total": "standardised expression",
    "unique": "expression, with each gene scaled by its unique variance",
}
_IMPUTATIONS = {
    None: "taken as events",
    "cross-fitted": "imputed from held-out predictions",
    "in-sample": "imputed from the fitted components",
}
_SCREENS = {
    "saft": "a semiparametric accelerated failure time model (Buckley-James)",
    "cox": "a Cox model",
    "concordance": "concordance regression",
}


def methods_section(study: Study) -> Section:
    references = [_FACTOR_PAPER] * ("factor" in study.models)
    references += [_ACPR_PAPER] * (study.screen is not None or bool(study.models.keys() - {"factor"}))
    blocks: list[Block] = [
        " ".join(_sentences(study)),
        Heading("References"),
        Items(references),
        Heading("Settings"),
    ]
    rows = [
        ["Command", study.command],
        *([type(model).__name__, _settings(model)] for model in study.models.values()),
    ]
    rows.append(["Software", "; ".join(f"{name} {version}" for name, version in versions().items())])
    return Section("Methods", [*blocks, Table("", [], rows, 2)])


def _sentences(study: Study) -> Iterator[str]:
    y = study.cohort.y
    yield (
        f"We analysed {study.n_genes:,} genes in {len(y):,} patients ({y['event'].sum():,} events) with "
        f"omicsurv {__version__}."
    )
    if study.transform:
        yield _TRANSFORMS[study.transform]
    for fit in list(study.fits.values())[:1]:
        if unusable := (~fit.model.columns_.usable).sum():
            yield (
                f"Genes that were constant, or missing in over half of the patients ({unusable:,}), were not "
                "used."
            )
    if study.cohort.X.isna().to_numpy().any():
        yield "Missing expression values were replaced by the gene's mean."
    for kind, model in study.models.items():
        yield from (_factor_sentences if kind == "factor" else _continuum_sentences)(
            study, model, kind in study.fits
        )
    if study.screen is not None:
        yield (
            f"Each gene was related to survival by {_SCREENS[study.screen.attrs['method']]}"
            f"{_adjusted(study.covariates)} (Spirko-Burns and Devarajan), and tested by referring the "
            "model's score to an approximation of its permutation distribution. False discovery rates "
            "were estimated by Storey's q-values and by the method of Benjamini and Hochberg."
        )
        if "p_fit" in study.screen:
            yield "Genes that failed a test of the model's fit at the 5% level were not tested."
    if study.evaluation is not None:
        yield (
            f"Performance was measured on {len(study.evaluation.held_out)} random 2:1 splits (seed "
            f"{study.seed}), "
            f"balanced on events{' and strata' * bool(study.strata and 'factor' in study.models)}, with all "
            "tuning repeated in each training part. We report Harrell's and Uno's concordance, and the "
            "time-dependent AUC and Brier score with inverse probability of censoring weights. Intervals and "
            "tests use Nadeau and Bengio's correction for overlapping splits."
        )
    if bootstraps := [fit.bootstrap for fit in study.fits.values() if fit.bootstrap is not None]:
        stages = "every stage" if bootstraps[0].refit == "all" else "the survival stage"
        yield (
            f"Percentile intervals came from {len(bootstraps[0].replicates):,} bootstrap resamples of the "
            f"patients, refitting {stages} with the tuning held fixed."
        )


def _adjusted(columns: list[str]) -> str:
    return f", adjusted for {joined(columns)}" if columns else ""


def _factor_sentences(study: Study, model: Any, is_fitted: bool) -> Iterator[str]:
    count = f"{model.factor_model_.n_factors_} " if is_fitted else ""
    penalty = f" (penalty {number(model.factor_model_.penalty_)})" if is_fitted else ""
    within = f" within each level of {study.strata}" if study.strata else ""
    pooling = model.factor_model_.pooling_ if is_fitted else model.pooling
    loadings = within
    if study.strata and pooling == float("inf"):
        loadings = f", common to all levels of {study.strata}"
    elif study.strata and pooling != 0:
        loadings += ", shrunk towards those of the whole cohort"
    sets = ", and related to gene sets" if model.gene_sets is not None else ""
    yield (
        "Following Baek et al., with the departures listed in omicsurv's documentation, standardised "
        f"expression was reduced to {count}latent factors with sparse loadings{penalty}{loadings}{sets}."
    )
    terms = joined(["the factors", *study.covariates])
    if is_fitted and model.bandwidth_ == float("inf"):
        reason = ", since no kernel estimate of the link predicted better" * (model.bandwidth == "auto")
        stratified = f", stratified by {study.strata}" if study.strata else ""
        yield f"The hazard followed a Cox model of {terms}{stratified}{reason}."
        return
    indices = (
        f"{model.n_indices_} linear ind{'ex' if model.n_indices_ == 1 else 'ices'}"
        if is_fitted
        else "linear indices"
    )
    yield (
        f"The hazard was modelled as an unspecified function of time and of {indices} of "
        f"{terms}, estimated by kernel smoothing{within}."
    )


def _continuum_sentences(study: Study, model: Any, is_fitted: bool) -> Iterator[str]:
    recipe = model._recipe()  # the settings, with each "auto" resolved
    yield (
        f"For {'A' * bool(recipe.imputation)}CPR-AFT (Spirko-Burns and Devarajan, with the departures listed "
        f"in omicsurv's documentation), continuum power regression ({_tuning(model, recipe, is_fitted)}) was "
        f"fitted to {_SCALES[recipe.scale]}{_adjusted(study.clinical_columns)}. Its response was "
        f"{_RESPONSES[recipe.response]}, with the censored ones {_IMPUTATIONS[recipe.imputation]}."
    )
    if model.screen:
        yield f"Genes were first screened by {_SCREENS[model.screen]}, afresh in every fold."
    error = "semiparametric" if model.error == "saft" else model.error
    yield (
        f"Survival curves and coefficients came from an accelerated failure time model ({error} error) of "
        f"{joined(['the cross-validated gene index', *study.clinical_columns])}. The index was tested by a "
        "one-sided score test that assumes no error family, allowing for the dependence between folds."
    )


def _tuning(model: Any, recipe: Any, is_fitted: bool) -> str:
    sizes = f"{recipe.fewest} to " * (recipe.fewest < recipe.most) + str(recipe.most)
    grid = f"α = {', '.join(f'{alpha:g}' for alpha in recipe.alphas)} with {sizes} component(s)"
    if not recipe.searches:
        return grid
    if recipe.average:
        return f"averaged over {grid}, by held-out fit"
    chosen = f"α = {model.alpha_:g} with {model.n_components_} component(s), " if is_fitted else ""
    return f"{chosen}chosen by PRESS from {grid}"


def _settings(model: Any) -> str:
    settings = model.get_params(deep=False)
    shown = {
        name: "(from the file)" if name in ("gene_sets", "unpenalized") and value is not None else repr(value)
        for name, value in settings.items()
    }
    return ", ".join(f"{name}={value}" for name, value in shown.items())
