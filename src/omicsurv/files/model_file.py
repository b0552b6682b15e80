"""Fitted models as versioned NumPy archives that hold no pickle."""

import json
import math
import os
import secrets
import zipfile
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib import format as npy

import omicsurv
from omicsurv.files.model_checks import trial_predictions
from omicsurv.files.model_state import NUMERIC_KINDS, Decoder, Encoder
from omicsurv.foundations.estimator import Estimator

FORMAT = 1
MAX_BYTES = 16 * 2**30
MAX_HEADER_BYTES = 2**29
MAX_ARRAYS = 100_000
# We store arrays as they are. Zipping a model again shrinks it far less than this.
MAX_COMPRESSION = 100


def save(model: Any, path: str | os.PathLike[str]) -> None:
    """Write a fitted estimator to `path`, by convention a .npz file.

    An earlier file there is replaced only once the new one is whole. Most survival models hold data on
    individual patients, so share the file as you would the cohort.
    """
    if not isinstance(model, Estimator):
        raise ValueError(f"save takes one of omicsurv's estimators, not a {type(model).__name__}.")
    if not model.__sklearn_is_fitted__():
        raise ValueError(f"This {type(model).__name__} is not fitted, so there is nothing to save.")
    encoder = Encoder()
    header = {
        "format": FORMAT,
        "omicsurv": omicsurv.__version__,
        "model": encoder.encode(model),
        "trial": encoder.encode(trial_predictions(model)),
        "indexes": encoder.indexes,
    }
    arrays: dict[str, Any] = {f"array{number}": array for number, array in enumerate(encoder.arrays)}
    arrays["header"] = np.frombuffer(json.dumps(header).encode(), dtype=np.uint8)
    if sum(array.nbytes for array in arrays.values()) > MAX_BYTES or len(arrays["header"]) > MAX_HEADER_BYTES:
        raise ValueError(f"The model is too large for a model file, whose limit is {MAX_BYTES >> 30} GiB.")
    target = Path(path).resolve()
    partial = target.with_name(f".omicsurv-{secrets.token_hex(8)}.partial")
    try:
        with partial.open("xb") as stream:
            np.savez(stream, **arrays)
            stream.flush()
            os.fsync(stream.fileno())
        partial.replace(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, os.fspath(path)) from error
    finally:
        partial.unlink(missing_ok=True)


def load(path: str | os.PathLike[str]) -> Any:
    """Read an estimator that `save` wrote. A damaged or foreign file raises a ValueError."""
    path = Path(path)
    with path.open("rb") as stream:
        try:
            with zipfile.ZipFile(stream) as archive:
                _check_sizes(archive, path.stat().st_size)
                return _read_model(archive)
        except MemoryError:
            raise
        except zipfile.BadZipFile as error:
            raise ValueError(f"Cannot load {path.name}: it is damaged, or not a model file.") from error
        except ValueError as error:
            raise ValueError(f"Cannot load {path.name}: {str(error).rstrip('.')}.") from error
        except Exception as error:  # the file decides what is built, and so how building it can fail
            raise ValueError(f"Cannot load {path.name}: it is damaged ({error!r:.100}).") from error


def _check_sizes(archive: zipfile.ZipFile, file_size: int) -> None:
    members = archive.infolist()
    if "header.npy" not in archive.namelist():
        raise ValueError("it is not an omicsurv model file")
    unpacked = sum(member.file_size for member in members)
    if (
        len(members) > MAX_ARRAYS
        or unpacked > min(MAX_BYTES + 2**24, MAX_COMPRESSION * file_size)
        or archive.getinfo("header.npy").file_size > MAX_HEADER_BYTES + 2**10
    ):
        raise ValueError("it unpacks to more than the limits of a model file")


def _read_model(archive: zipfile.ZipFile) -> Any:
    header = json.loads(_read_array(archive, "header").tobytes())
    if header["format"] != FORMAT:
        raise ValueError(
            f"it has format {header['format']}, from omicsurv {header['omicsurv']}, and this version reads "
            f"format {FORMAT}. Upgrade omicsurv"
        )
    arrays = [_read_array(archive, f"array{number}") for number in range(len(archive.namelist()) - 1)]
    decoder = Decoder(arrays, header["indexes"])
    model, expected = decoder.decode(header["model"]), decoder.decode(header["trial"])
    if not isinstance(model, Estimator):
        raise ValueError("it holds no estimator")
    found = trial_predictions(model)
    if found.shape != expected.shape or not np.allclose(found, expected, 1e-5, 1e-7, equal_nan=True):
        raise ValueError("the model no longer predicts what it did when it was saved")
    return model


def _read_array(archive: zipfile.ZipFile, name: str) -> np.ndarray:
    """NumPy allocates what an array's header claims, so that is compared with the member's size first."""
    member = archive.getinfo(f"{name}.npy")
    with archive.open(member) as stream:
        if npy.read_magic(stream) != (1, 0):
            raise ValueError(f"its {name} is in an unknown layout")
        shape, _, dtype = npy.read_array_header_1_0(stream)
        if dtype.kind not in NUMERIC_KINDS:
            raise ValueError(f"its {name} holds something other than numbers")
        if stream.tell() + math.prod(shape) * dtype.itemsize != member.file_size:
            raise ValueError(f"its {name} is not of the size that it claims")
        stream.seek(0)
        return npy.read_array(stream, allow_pickle=False).astype(dtype.newbyteorder("="), copy=False)
