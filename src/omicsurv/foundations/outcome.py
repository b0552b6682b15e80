"""The censored outcome: building it from users' columns, and checking it."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from omicsurv.foundations.arrays import Bools, Floats
from omicsurv.foundations.errors import listed, notify

OUTCOME_DTYPE = np.dtype([("event", bool), ("time", float)])

_MISSING_PHRASES = (
    *("not available", "not applicable", "not evaluated", "not reported"),
    *("unknown", "missing"),
)
MISSING_WORDS = frozenset(
    spelling
    for word in (
        *("", "NA", "N/A", "N.A.", "N.A", "NaN", "<NA>", "null", ".", "-", "--", "'--", "?", "[Discrepancy]"),
        *("#N/A", "#NV", "#DIV/0!", "#VALUE!", "#NUM!", "#REF!", "#NAME?", "#NULL!"),
        *(form for words in _MISSING_PHRASES for form in (words, f"[{words}]", words.replace(" ", "_"))),
    )
    for spelling in (word, word.lower(), word.upper(), word.title(), word.capitalize())
)
_PLUS_CODE = re.compile(r"\d?\++|\+/?-")
_STATUS_WORDS = {
    **dict.fromkeys(["1", "true", "dead", "deceased", "died", "death", "event"], 1.0),
    **dict.fromkeys(["0", "false", "alive", "living", "censored"], 0.0),
}


@dataclass(frozen=True)
class Outcome:
    """Checked times and event flags."""

    time: Floats
    event: Bools

    def __len__(self) -> int:
        return len(self.time)

    def take(self, rows: Any) -> "Outcome":
        return Outcome(self.time[rows], self.event[rows])

    def log_time(self) -> Floats:
        """Log times, with time 0 placed at half the smallest positive time.

        A patient censored at 0 carries no information: give them the weight of `informative`.
        """
        positive = self.time[self.time > 0]
        if not len(positive):
            raise ValueError("Every time is 0, so a model of log time cannot be fitted.")
        return np.log(np.maximum(self.time, positive.min() / 2))

    @property
    def informative(self) -> Bools:
        return self.event | (self.time > 0)

    def notify_early_events(self) -> None:
        """For log-time models to call once in a fit."""
        if count := np.count_nonzero(self.event & (self.time == 0)):
            notify(f"{count} event(s) at time 0 were placed at half the smallest positive time.")
        times = self.time[self.event & (self.time > 0)]
        if (tied := np.count_nonzero(times == times.min(initial=np.inf))) > max(4, 0.05 * len(times)):
            notify(
                f"{tied} of {len(times)} events share the earliest time, so the times look rounded. A model "
                "of log time takes them as exact, which biases its slopes and early risks. Give finer times, "
                "or use a model of the hazard, such as FactorSurvival."
            )


def missing_words(cells: Iterable[Any]) -> frozenset[str]:
    """The words for a missing value in one column. Beside + or 2+, a minus means negative."""
    has_plus = any(isinstance(cell, str) and _PLUS_CODE.fullmatch(cell) for cell in cells)
    return MISSING_WORDS - {"-"} if has_plus else MISSING_WORDS


def parse_status(status: Any, event_value: Any = None) -> Floats:
    """1 for an event, 0 for censoring and NaN where the status is missing."""
    column = pd.Series(status)
    codes, values = pd.factorize(column)
    words = [_status_word(value) for value in values]
    missing = missing_words(words)
    name = "The status" if column.name is None else f"The status {column.name!r}"
    if event_value is not None:
        wanted = {_status_word(value): value for value in np.ravel(event_value).tolist()}
        if (absent := [repr(value) for word, value in wanted.items() if word not in words]) or not wanted:
            raise ValueError(
                f"{name} never equals {listed(absent) or []}; its values are {listed(values, 8)}."
            )
        flags = [1.0 if word in wanted else np.nan if word in missing else 0.0 for word in words]
    else:
        flags = [_plain_flag(word) for word in words]
        if any(np.isnan(flag) and word not in missing for word, flag in zip(words, flags, strict=True)):
            raise ValueError(
                f"{name} holds {listed(values, 8)}, not 0/1, true/false or dead/alive. Say which value "
                "means an event, with event_value= (--event-value in the commands)."
            )
    return np.array([*flags, np.nan])[codes]


def _status_word(value: Any) -> str:
    return re.sub(r"(?<=\d)\.0$", "", str(value).strip().lower())


def _plain_flag(word: str) -> float:
    """cBioPortal writes the flag before a colon, as in 1:DECEASED. NaN if the two halves disagree."""
    before, _, after = word.partition(":")
    flag = _STATUS_WORDS.get(before.strip(), np.nan)
    return flag if _STATUS_WORDS.get(after.strip(), flag) == flag else np.nan


def make_outcome(time: Any, event: Any, *, event_value: Any = None) -> np.ndarray:
    """Build `y`: scikit-survival's structured array of event, then time.

    Parameters
    ----------
    time : array-like of shape (n_patients,)
        Time to the event or to censoring, in any unit.
    event : array-like of shape (n_patients,)
        0/1, true/false, or words such as `Dead`, `Alive` and `1:DECEASED`.
    event_value : scalar or list, optional
        The value or values that mean an event, for any other coding. Each must occur. The other values
        mean censoring, except that words such as `NA` and `Unknown` are refused as missing.
    """
    if np.ndim(time) != 1 or np.ndim(event) != 1 or len(time) != len(event):
        raise ValueError(
            f"time and event must be columns of one length; their shapes are {np.shape(time)} "
            f"and {np.shape(event)}."
        )
    indexes = [column.index for column in (time, event) if isinstance(column, pd.Series)]
    if len(indexes) == 2 and not indexes[0].equals(indexes[1]):
        raise ValueError("The indexes of time and event disagree. Put both in one order of patients.")
    patients = indexes[0] if indexes else None
    times, status = _check_times(time, patients), parse_status(event, event_value)
    _refuse(np.isnan(status), "The status is missing", patients)
    y = np.empty(len(times), dtype=OUTCOME_DTYPE)
    y["event"], y["time"] = status == 1, times
    return y


def check_outcome(y: Any, patients: pd.Index | None = None, *, min_events: int = 1) -> Outcome:
    """Check `y`, against the rows of X if `patients` names them."""
    fields = getattr(getattr(y, "dtype", None), "names", None)
    if not fields or len(fields) != 2 or y.ndim != 1 or y.dtype[0].kind != "b":
        raise ValueError(
            "y should be a 1d array with two fields, a boolean event and then the time. "
            "Build it with omicsurv.make_outcome(time, event)."
        )
    if patients is not None and len(patients) != len(y):
        raise ValueError(f"X has {len(patients)} patients but y has {len(y)}.")
    outcome = Outcome(_check_times(y[fields[1]], patients), np.array(y[fields[0]]))
    if (events := np.count_nonzero(outcome.event)) < min_events:
        raise ValueError(f"There are {events} event(s) among {len(y)} patients; this needs {min_events}.")
    return outcome


def _check_times(time: Any, patients: pd.Index | None) -> Floats:
    if np.asarray(time).dtype.kind in "mM":
        raise ValueError("The times are dates or durations; give them as numbers, such as days of follow-up.")
    if np.asarray(time).dtype.kind not in "fiu":
        time = pd.to_numeric(pd.Series(time), errors="coerce").astype(float)
    times = np.array(time, dtype=float)
    _refuse(~np.isfinite(times), "The time is missing, infinite or not a number", patients)
    _refuse(times < 0, "The time is negative", patients)
    return times


def _refuse(faulty: Bools, fault: str, patients: pd.Index | None) -> None:
    if faulty.any():
        who = np.flatnonzero(faulty) if patients is None else patients[faulty]
        raise ValueError(f"{fault} for patient(s) {listed(who)}.")
