"""Numbered tasks on threads, or on whichever joblib back end the caller has chosen."""

from collections.abc import Callable, Iterator
from numbers import Integral
from typing import Any, TypeVar

import numpy as np
from joblib import Parallel, delayed, effective_n_jobs
from tqdm.auto import tqdm

from omicsurv._kernels.threads import computing
from omicsurv.foundations.errors import collect_notices

Result = TypeVar("Result")


def seed_from(random_state: Any) -> int:
    """One number from which every task derives its own stream, as `default_rng([seed, task])`."""
    if isinstance(random_state, np.random.RandomState):
        return int(random_state.randint(2**31))
    return int(np.random.default_rng(random_state).integers(2**63))


def run_tasks(
    task: Callable[[int], Result],
    count: int,
    *,
    n_jobs: int | None,
    progress: str | None = None,
    batch_size: int = 1,
) -> Iterator[Result]:
    """Yield task(0), task(1), ... in order. Each runs on one thread, with its notices silenced.

    `progress` labels a progress bar. A batch should take well under a second, since Ctrl-C waits for it.
    """
    if n_jobs is not None and (not isinstance(n_jobs, Integral) or n_jobs == 0):
        raise ValueError(f"n_jobs must be a positive whole number, or -1 for all cores; got {n_jobs!r}.")
    batches = (range(start, min(start + batch_size, count)) for start in range(0, count, batch_size))
    pool = Parallel(n_jobs=n_jobs, prefer="threads", return_as="generator")
    with computing(effective_n_jobs(n_jobs)), tqdm(total=count, desc=progress, disable=not progress) as bar:
        for results in pool(delayed(_run_batch)(task, batch) for batch in batches):
            bar.update(len(results))
            yield from results


def _run_batch(task: Callable[[int], Result], batch: range) -> list[Result]:
    with computing(1), collect_notices():
        return [task(number) for number in batch]
