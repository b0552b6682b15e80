import dataclasses
import io
import json
import os
import re
import zipfile
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from model_files import examples
from sklearn.pipeline import make_pipeline

import omicsurv as osv
from omicsurv.files import model_state
from omicsurv.foundations.estimator import Estimator

FIXTURES = sorted(Path(examples.__file__).parent.glob("format*/*.npz"))
REWRITES = int(os.environ.get("OMICSURV_FUZZ_ROUNDS", "30"))
fitted = cache(examples.fitted)
every_estimator = pytest.mark.parametrize("name", examples.EXAMPLES)
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.npz"


def unpack(path):
    with np.load(path, allow_pickle=False) as archive:
        arrays = dict(archive)
    return json.loads(arrays.pop("header").tobytes()), arrays


def repack(path, header, arrays):
    np.savez(path, **arrays, header=np.frombuffer(json.dumps(header).encode(), dtype=np.uint8))


def test_every_estimator_has_an_example():
    public = {name: getattr(osv, name) for name in osv.__all__ if name[0].isupper()}
    assert {name for name, kind in public.items() if issubclass(kind, Estimator)} == set(examples.EXAMPLES)


def test_listed_classes_hold_only_listed_classes():
    known = [model_state.class_for(tag) for tag in model_state.CLASSES]
    for kind in filter(dataclasses.is_dataclass, known):
        for field in dataclasses.fields(kind):
            for part in (field.type, *getattr(field.type, "__args__", ())):
                assert part in known or not dataclasses.is_dataclass(part), (kind, field.name)


@every_estimator
def test_a_loaded_model_is_the_same_model(name, path):
    model, X = fitted(name), examples.cohort()[0]
    osv.save(model, path)
    loaded = osv.load(path)
    np.testing.assert_equal(examples.results(loaded, X), examples.results(model, X))
    assert loaded.get_params() == model.get_params()
    assert getattr(loaded, "global_p_", None) == getattr(model, "global_p_", None)
    for key, table in vars(model).items():
        if isinstance(table, pd.DataFrame):
            pd.testing.assert_frame_equal(getattr(loaded, key), table, check_index_type=False)


@pytest.mark.parametrize("file", FIXTURES, ids=lambda file: f"{file.parent.name}-{file.stem}")
def test_files_of_every_format_still_open(file):
    expected = json.loads((file.parent / "expected.json").read_text())[file.stem]
    found = examples.results(osv.load(file), pd.read_csv(file.parent / "patients.csv"))
    for key, values in expected.items():
        np.testing.assert_allclose(found[key], values, rtol=1e-6, atol=1e-9, err_msg=key)


@pytest.mark.parametrize(
    "labels",
    [
        lambda X: pd.cut(X["age"], [0, 60, 200]),
        lambda X: X["age"] > 60,
        lambda X: np.where(X["age"] > 60, 'ü\0"', ""),
        lambda X: (X["age"] > 60).astype("Int64"),
    ],
)
def test_any_labels_and_settings_survive(labels, path):
    X = examples.cohort()[0]
    X = X[examples.GENES].set_axis([*range(12), *examples.GENES[12:]], axis=1).assign(group=labels(X))
    sets = pd.DataFrame({"set": pd.Categorical(["s"] * 4), "gene": [0, 1, "g12", "g13"], "sign": 1})
    model = osv.SparseFactorModel(
        np.int64(2), pooling=np.inf, strata="group", gene_sets=sets, unpenalized={0}
    )
    osv.save(model.set_output(transform="pandas").fit(X), path)
    loaded = osv.load(path)
    pd.testing.assert_frame_equal(loaded.transform(X), model.transform(X))
    pd.testing.assert_frame_equal(loaded.fit_transform(X), model.fit_transform(X))


def test_only_our_fitted_estimators_are_saved(path):
    with pytest.raises(ValueError, match="not fitted"):
        osv.save(osv.ACPRAFT(), path)
    with pytest.raises(ValueError, match="not a Pipeline"):
        osv.save(make_pipeline(fitted("ACPRAFT")), path)
    assert not list(path.parent.iterdir())


def test_an_interrupted_save_leaves_the_earlier_file(path, monkeypatch):
    def interrupted(stream, **arrays):
        stream.write(b"PK")
        raise KeyboardInterrupt

    path.write_bytes(b"earlier")
    monkeypatch.setattr(np, "savez", interrupted)
    with pytest.raises(KeyboardInterrupt):
        osv.save(fitted("ParametricAFT"), path)
    assert [file.read_bytes() for file in path.parent.iterdir()] == [b"earlier"]


def enormous_claim(path, header, arrays):
    repack(path, header, {name: array for name, array in arrays.items() if name != "array0"})
    stream = io.BytesIO()
    np.lib.format.write_array_header_1_0(stream, {"descr": "<f8", "fortran_order": False, "shape": (10**13,)})
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr("array0.npy", stream.getvalue())


def edited(old, new):
    return lambda path, header, arrays: repack(path, json.loads(re.sub(old, new, json.dumps(header))), arrays)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda path, header, arrays: path.write_text("gene\tp1\n"), "not a model file"),
        (lambda path, header, arrays: path.write_bytes(path.read_bytes()[:-40]), "damaged"),
        (lambda path, header, arrays: np.savez(path, **arrays), "not an omicsurv model"),
        (lambda path, header, arrays: repack(path, {**header, "format": 2}, arrays), "Upgrade omicsurv"),
        (lambda path, header, arrays: repack(path, header, {**arrays, "array0": np.array([{}])}), "numbers"),
        (
            lambda path, header, arrays: repack(path, header, {**arrays, "array0": arrays["array0"] + 1}),
            "predicts",
        ),
        (lambda path, header, arrays: np.savez_compressed(path, header=np.zeros(10**6)), "limits"),
        (edited('"named": true', '"named": false'), "do not fit together"),
        (edited('"name": "age"', '"name": NaN'), "do not fit together"),
        (enormous_claim, "size that it claims"),
        (edited('"Columns"', '"pathlib.Path"'), "unknown kind"),
        (edited('"aic_"', '"predict"'), "redefines 'predict'"),
        (edited('"gene_sd"', '"other"'), "lacks or adds"),
    ],
)
def test_a_damaged_file_is_refused(path, damage, message):
    osv.save(fitted("ParametricAFT"), path)
    damage(path, *unpack(path))
    with pytest.raises(ValueError, match=message):
        osv.load(path)


def test_changed_bytes_never_change_a_prediction(path):
    model, X, rng = fitted("ACPRAFT"), examples.cohort()[0], np.random.default_rng(0)
    osv.save(model, path)
    whole = np.frombuffer(path.read_bytes(), dtype=np.uint8)
    for _ in range(100):
        damaged = whole.copy()
        damaged[rng.integers(len(whole))] ^= 1 << int(rng.integers(8))
        path.write_bytes(damaged.tobytes())
        try:
            loaded = osv.load(path)
        except ValueError:
            continue
        np.testing.assert_array_equal(loaded.predict(X), model.predict(X))


def nodes(tree):
    for key, child in tree.items() if isinstance(tree, dict) else enumerate(tree):
        yield tree, key, child
        if isinstance(child, dict | list):
            yield from nodes(child)


def rewrite(header, arrays, rng):
    """Change an array and its description together, or a number, as no checksum would notice."""
    choices = [node for node in nodes(header["model"]) if isinstance(node[0], dict)]
    parent, key, node = choices[rng.integers(len(choices))]
    if isinstance(node, list) and node[0] == "array" and (old := arrays[f"array{node[1]}"]).size:
        changes = [
            old[:0],
            old[1:],
            old[..., 1:],
            old[None],
            old * -(10**12),
            old + 10**9,
            old * np.nan,
            old * 0,
        ]
        new = arrays[f"array{node[1]}"] = changes[rng.integers(len(changes))]
        node[2:] = new.dtype.name, list(new.shape)
    else:
        parent[key] = [None, -1, 0, 1e-300, 10**30, float("nan"), "x", ["list"]][rng.integers(8)]


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@every_estimator
def test_a_rewritten_file_is_refused_or_predicts(name, path):
    osv.save(fitted(name), path)
    (header, arrays), rng, refused = unpack(path), np.random.default_rng(0), 0
    X = examples.cohort()[0].head(5)
    for _ in range(REWRITES):
        changed = json.loads(json.dumps(header)), dict(arrays)
        rewrite(*changed, rng)
        repack(path, *changed)
        try:
            loaded = osv.load(path)
        except ValueError:
            refused += 1
        else:
            assert np.isfinite(loaded.predict(X) if hasattr(loaded, "predict") else loaded.transform(X)).all()
    assert refused
