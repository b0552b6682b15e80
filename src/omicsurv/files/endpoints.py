"""Which columns of a clinical table hold the time and the event."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from omicsurv.files.cells import parse_numbers, simplified, why_not_a_number
from omicsurv.files.clinical import FOLLOW_UP_HEADINGS, TIME_WORDS, ClinicalTable
from omicsurv.foundations.arrays import Floats
from omicsurv.foundations.errors import listed
from omicsurv.foundations.outcome import parse_status

_UNITS = ("days", "months", "years", "weeks")
_TIME_ENDINGS = (*_UNITS, "time", *(f"time{unit}" for unit in _UNITS))
_EVENT_ENDINGS = ("status", "event", "ind", "")
_OVERALL = ("os", "overallsurvival")


def _names(stems: tuple[str, ...], endings: tuple[str, ...]) -> list[str]:
    return [stem + ending for stem in stems for ending in endings]


# Simplified names of times and of the events that go with them; overall survival comes first.
_CONVENTIONS = (
    (_names(_OVERALL, _TIME_ENDINGS), [*_names(_OVERALL, _EVENT_ENDINGS), "vitalstatus"]),
    (["os"], ["osind"]),  # older Xena files, where _OS is the time
    (["timetoevent"], ["event"]),
    (_names(("survival", "surv"), _TIME_ENDINGS), [*_names(("survival", "surv", ""), ("status", "event"))]),
    (["time", *_names(("time",), _UNITS)], ["event", "status", "vitalstatus", "death"]),
    (["futime"], ["fustat"]),
)


@dataclass(frozen=True)
class Endpoint:
    """With `follow_up`, `time` holds the times of events only, and those columns the others'."""

    time: str
    event: str
    follow_up: tuple[str, ...] = ()
    unit: str | None = None

    @property
    def columns(self) -> list[str]:
        return [self.time, *self.follow_up, self.event]

    def describe(self) -> str:
        last_seen = " or ".join(map(repr, self.follow_up))
        others = f" for deaths and from {last_seen} for the others" if last_seen else ""
        return f"Time was taken from the column {self.time!r}{others}, and the event from {self.event!r}."

    def values(
        self, table: pd.DataFrame, decimal: str | None, event_value: Any, notes: list[str]
    ) -> tuple[Floats, Floats]:
        """Times and statuses, NaN where missing."""
        status = parse_status(table[self.event], event_value)
        if len(censored := table[self.event][status == 0].unique()) > 1:
            notes.append(f"These statuses were taken as censored: {listed(censored, 20)}.")
        time = _times(table[self.time], decimal)
        if self.follow_up:
            last_seen = np.fmax.reduce([_times(table[name], decimal) for name in self.follow_up])
            time = np.where(status == 1, time, last_seen)
        return time, status


def find_endpoint(table: ClinicalTable, time: str | None, event: str | None) -> Endpoint:
    """Complete the user's choice of columns by the portals' conventions."""
    time, event = (None if name is None else table.column(name) for name in (time, event))
    deaths, follow_up = table.headed("daystodeath", "deathdaysto"), tuple(table.headed(*FOLLOW_UP_HEADINGS))
    pairs = [
        (t, e) for times, events in _CONVENTIONS for t in table.headed(*times) for e in table.headed(*events)
    ]
    if follow_up:
        pairs += [(t, e) for t in deaths for e in table.headed("vitalstatus")]
    if time and event:
        pairs = [(time, event)]
    elif time or event:
        pairs = [*_pairs_by_stem(table), *pairs]
    for t, e in pairs:
        if t != e and time in (None, t) and event in (None, e):
            # The time of death alone would lose every living patient.
            return Endpoint(table.column(t), table.column(e), follow_up * (t in deaths), _unit(table, t))
    if time and time == event:
        raise ValueError(f"Column {time!r} cannot be both the time and the event.")
    times = _containing(table, TIME_WORDS)
    events = _containing(table, "status|event|dead|death|died|vital|cens|relapse|recur")
    raise ValueError(
        f"Name the time and event columns of {table.name}, with time= and event= (--time and --event in "
        f"the commands). Candidates for the time: {times}. For the event: {events}."
    )


def _pairs_by_stem(table: ClinicalTable) -> list[tuple[str, str]]:
    """Such as PFS_MONTHS with PFS_STATUS, and RFS.time with RFS."""
    return [
        (time, event)
        for time in table.cells
        for ending in _TIME_ENDINGS
        if simplified(time).endswith(ending) and (stem := simplified(time).removesuffix(ending))
        for event in table.headed(*_names((stem,), _EVENT_ENDINGS))
    ]


def _containing(table: ClinicalTable, words: str) -> str:
    names = [name for name in table.cells if re.search(words, name, re.I)]
    return listed(names, 12) if names else f"none by name, among {listed(table.cells.columns, 12)}"


def _unit(table: ClinicalTable, time: str) -> str | None:
    name = simplified(time)
    stated = [
        str(cell).lower()
        for column in table.headed(f"{name}unit", f"{name.removesuffix('time')}unit")
        for cell in table.cells[column].unique()
    ]
    return next((unit for unit in _UNITS if unit in name or unit in stated), None)


def _times(column: pd.Series, decimal: str | None) -> Floats:
    times, is_text = parse_numbers(column, decimal)
    if is_text.any():
        raise ValueError(
            f"The time {column.name!r} is unreadable for patient(s) {listed(column.index[is_text])}: "
            f"it holds {why_not_a_number(column[is_text].iloc[0])}."
        )
    return times
