"""An estimator's state as a JSON tree and a list of numeric arrays, and back.

Every node that is not a plain JSON value is a list that starts with its kind. Reading one runs no code
but the constructors of our estimators, and makes no object of a class that `CLASSES` does not list.
"""

import dataclasses
from collections.abc import Collection, Mapping
from functools import cached_property
from importlib import import_module
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

from omicsurv.files.model_checks import check_part

# A tag is part of the file format: a class may move or be renamed, but its tag stays.
CLASSES = {
    "SparseFactorModel": "models.factors.estimator.SparseFactorModel",
    "IndexSurvival": "models.index.estimator.IndexSurvival",
    "FactorSurvival": "models.two_stage.estimator.FactorSurvival",
    "ContinuumRegression": "models.continuum.estimator.ContinuumRegression",
    "ParametricAFT": "models.aft.parametric.ParametricAFT",
    "SemiparametricAFT": "models.aft.semiparametric.SemiparametricAFT",
    "CPRAFT": "models.cpr_aft.estimators.CPRAFT",
    "ACPRAFT": "models.cpr_aft.estimators.ACPRAFT",
    "Columns": "foundations.columns.Columns",
    "ClinicalColumn": "foundations.clinical_columns.ClinicalColumn",
    "Outcome": "foundations.outcome.Outcome",
    "FactorMap": "models.factors.factor_map.FactorMap",
    "IndexFit": "models.index.fitting.IndexFit",
    "IndexSample": "models.index.sample.Sample",
    "Clusters": "models.index.clusters.Clusters",
    "Equations": "models.index.equations.Equations",
    "CurveSettings": "models.index.fitting.CurveSettings",
    "Smoothing": "models.index.surface.Smoothing",
    "Sharpening": "models.index.surface.Sharpening",
    "Surface": "models.index.surface.Surface",
    "Baseline": "models.index.exposure.Baseline",
    "Terms": "models.two_stage.terms.Terms",
    "GeneralizedF": "models.aft.generalized_f.GeneralizedF",
    "ResidualLaw": "models.aft.residual_law.ResidualLaw",
    "GeneIndex": "models.cpr_aft.gene_index.GeneIndex",
    "Recipe": "models.cpr_aft.recipe.Recipe",
    "Mix": "models.cpr_aft.recipe.Mix",
    "Scaling": "models.continuum.genes.Scaling",
}
NUMERIC_KINDS = "fiub"
_TAGS = {f"omicsurv.{path}": tag for tag, path in CLASSES.items()}
_PLAIN = (type(None), bool, int, float, str)


def class_for(tag: str) -> Any:
    if tag not in CLASSES:
        raise ValueError(f"it holds an object of the unknown kind {tag!r}")
    module, _, name = CLASSES[tag].rpartition(".")
    return getattr(import_module(f"omicsurv.{module}"), name)


class Encoder:
    """Gathers the arrays, and each distinct index once, since tables of loadings share their genes."""

    def __init__(self) -> None:
        self.arrays: list[np.ndarray] = []
        self.indexes: list[Any] = []
        self._seen: list[pd.Index] = []

    def encode(self, value: Any) -> Any:
        if isinstance(value, np.generic) and value.dtype.kind in NUMERIC_KINDS + "U":
            value = value.item()
        if isinstance(value, _PLAIN):
            return value
        if isinstance(value, np.ndarray | pd.api.extensions.ExtensionArray):
            return self._values(value)
        if isinstance(value, pd.Index):
            return ["index", self._index_number(value)]
        if isinstance(value, pd.Series):
            return ["series", *map(self.encode, (value.array, value.index, value.name))]
        if isinstance(value, pd.DataFrame):
            axes = self.encode(value.index), self.encode(value.columns)
            if set(value.dtypes) == {np.dtype(float)}:
                return ["matrix", self._values(value.to_numpy()), *axes]
            return ["frame", self.encode([column.array for _, column in value.items()]), *axes]
        if isinstance(value, pd.Interval):
            return ["interval", *map(self.encode, (value.left, value.right, value.closed))]
        if isinstance(value, Mapping):
            return ["dict", self.encode(list(value)), self.encode(list(value.values()))]
        if isinstance(value, Collection) and not isinstance(value, bytes | BaseEstimator):
            items = (item if type(item) is str else self.encode(item) for item in value)
            return ["tuple" if isinstance(value, tuple) else "list", *items]
        return self._object(value)

    def _object(self, value: Any) -> Any:
        name = f"{type(value).__module__}.{type(value).__qualname__}"
        if name not in _TAGS:
            raise ValueError(f"A model file holds omicsurv's own estimators and plain data, not a {name}.")
        if isinstance(value, BaseEstimator):
            state = vars(value)
        else:
            state = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
        return ["object", _TAGS[name], {key: self.encode(item) for key, item in state.items()}]

    def _values(self, values: Any) -> Any:
        if isinstance(values, pd.Categorical):
            return ["categorical", self._values(values.codes), self.encode(values.categories), values.ordered]
        is_text = isinstance(values.dtype, pd.StringDtype)
        values = values.to_numpy(dtype=object, na_value=None) if is_text else np.asarray(values)
        if values.dtype.kind in NUMERIC_KINDS:
            self.arrays.append(values)
            return ["array", len(self.arrays) - 1, values.dtype.name, list(values.shape)]
        return ["labels", self.encode(values.ravel().tolist()), list(values.shape)]

    def _index_number(self, index: pd.Index) -> int:
        for number, seen in enumerate(self._seen):
            if (seen.names, seen.dtype) == (index.names, index.dtype) and seen.equals(index):
                return number
        levels = [index.get_level_values(level).array for level in range(index.nlevels)]
        self.indexes.append([self.encode(levels), self.encode(list(index.names))])
        self._seen.append(index)
        return len(self._seen) - 1


class Decoder:
    """Raises on anything that `Encoder` would not have written; the caller words the error."""

    def __init__(self, arrays: list[np.ndarray], indexes: list[Any]) -> None:
        self.arrays = dict(enumerate(arrays))
        self.indexes: list[pd.Index] = []
        for levels, names in indexes:
            levels, names = self.decode(levels), self.decode(names)
            many = len(levels) > 1
            self.indexes.append(
                pd.MultiIndex.from_arrays(levels, names=names) if many else pd.Index(levels[0], name=names[0])
            )

    def decode(self, node: Any) -> Any:
        match node:
            case None | bool() | int() | float() | str():
                return node
            case ["list" | "tuple" as kind, *items]:
                items = [item if type(item) is str else self.decode(item) for item in items]
                return tuple(items) if kind == "tuple" else items
            case ["array", int(number), dtype, shape]:
                # Each array serves once, so a small file cannot unfold into a large model.
                array = self.arrays.pop(number)
                if (array.dtype.name, list(array.shape)) != (dtype, shape):
                    raise ValueError(f"array {number} is not the {dtype} of shape {shape} that it should be")
                return array
            case ["labels", items, shape]:
                return np.fromiter(self.decode(items), dtype=object).reshape(shape)
            case ["index", int(number)]:
                return self.indexes[number]
            case ["object", str(tag), dict(state)]:
                part = _rebuild(tag, {key: self.decode(item) for key, item in state.items()})
                check_part(tag, part)
                return part
            case [str(kind), *parts] if kind in _BUILDERS:
                return _BUILDERS[kind](*map(self.decode, parts))
        raise ValueError(f"it holds the unknown entry {str(node)[:60]}")


def _frame(columns: list[Any], index: pd.Index, names: pd.Index) -> pd.DataFrame:
    return pd.DataFrame(dict(enumerate(columns)), index=index).set_axis(names, axis=1)


_BUILDERS: dict[str, Any] = {
    "dict": lambda keys, values: dict(zip(keys, values, strict=True)),
    "series": lambda values, index, name: pd.Series(values, index, name=name),
    "matrix": lambda values, index, names: pd.DataFrame(values, index, names, copy=False),
    "frame": _frame,
    "categorical": pd.Categorical.from_codes,
    "interval": pd.Interval,
}


def _rebuild(tag: str, state: dict[str, Any]) -> Any:
    kind = class_for(tag)
    if issubclass(kind, BaseEstimator):
        value = kind()
        defined = [key for key in state if hasattr(kind, key)]
        if taken := [key for key in defined if not isinstance(getattr(kind, key), cached_property)]:
            raise ValueError(f"its {tag} redefines {taken[0]!r}")
    else:
        value = object.__new__(kind)
        if odd := state.keys() ^ {field.name for field in dataclasses.fields(kind)}:
            raise ValueError(f"its {tag} lacks or adds the field {min(odd)!r}")
    vars(value).update(state)
    return value
