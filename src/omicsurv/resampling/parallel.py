"""Numbered tasks on threads, or on whichever joblib back end the caller has chosen."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from time import perf_counter
from typing import Any, TypeVar

from joblib import Parallel, delayed, parallel_config
from joblib.parallel import get_active_backend
from tqdm.auto import tqdm

from omicsurv._kernels.threads import computing, thread_limit
from omicsurv.foundations.errors import collect_notices

Result = TypeVar("Result")

# Long enough to hide the cost of dispatch, short enough for Ctrl-C and the progress bar.
BATCH_SECONDS = 0.02
# A batch for another process carries a copy of the data, so those are few.
REMOTE_BATCHES_PER_WORKER = 8
SECONDS_TO_STOP = 1.0


def run_tasks(
    task: Callable[[int], Result], count: int, *, n_jobs: int | None, progress: str | None = None
) -> Iterator[Result]:
    """Yield task(0), task(1), ... in order. Each runs on one thread, with its notices silenced.

    `progress` labels a progress bar.
    """
    workers = thread_limit(n_jobs)
    backend = get_active_backend(prefer="threads")[0]
    in_process = getattr(backend, "supports_sharedmem", False)
    size = 1 if in_process else max(1, count // (REMOTE_BATCHES_PER_WORKER * workers))

    def batches() -> Iterator[range]:
        start = 0
        while start < count:
            batch = range(start, min(start + size, count))
            start = batch.stop
            yield batch

    form = "generator" if backend.supports_return_generator else "list"
    pool = Parallel(n_jobs=n_jobs, prefer="threads", return_as=form, batch_size=1)
    runner = _awaited(_run_batch) if in_process else nullcontext(_run_batch)
    with computing(workers), runner as run, tqdm(total=count, desc=progress, disable=not progress) as bar:
        for results, seconds in pool(delayed(run)(task, batch) for batch in batches()):
            if in_process:
                size = max(1, int(len(results) * BATCH_SECONDS / max(seconds, 1e-4)))
            bar.update(len(results))
            yield from results


@contextmanager
def _awaited(run: Callable[..., Any]) -> Iterator[Callable[..., Any]]:
    """On Ctrl-C joblib abandons its threads, and Python aborts if it exits while one is in C++ code."""
    changed, running, stopped = threading.Condition(), 0, False

    def counted(*arguments: Any) -> Any:
        nonlocal running
        with changed:
            if stopped:
                return [], 0.0
            running += 1
        try:
            return run(*arguments)
        finally:
            with changed:
                running -= 1
                changed.notify()

    try:
        yield counted
    finally:
        with changed:
            stopped = True
            changed.wait_for(lambda: not running, SECONDS_TO_STOP)


def _run_batch(task: Callable[[int], Result], batch: range) -> tuple[list[Result], float]:
    start = perf_counter()
    # A pipeline's own joblib calls would otherwise go back to the cluster, or start more threads.
    with computing(1), collect_notices(), parallel_config(backend="sequential"):
        return [task(number) for number in batch], perf_counter() - start
