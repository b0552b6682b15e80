"""How many threads a kernel may use. Only one level is ever parallel: ours, with BLAS serial beneath it."""

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import copy_context
from functools import cache
from numbers import Integral
from typing import Any, TypeVar

from joblib import cpu_count, effective_n_jobs
from threadpoolctl import ThreadpoolController

from omicsurv._kernels.runtime import openmp_threads

Item = TypeVar("Item")
Result = TypeVar("Result")


class _Process:
    lock = threading.Lock()
    busy_threads = 0
    blas_limit: Any = None
    forked = False


class _Thread(threading.local):
    cap: int | None = None
    busy = False


_thread = _Thread()
_cores = cache(cpu_count)


@cache
def _blas() -> ThreadpoolController:
    import scipy.linalg  # noqa: F401  (loads SciPy's own BLAS, so that the controller sees it)

    return ThreadpoolController().select(user_api="blas")


def _after_fork() -> None:
    # GNU OpenMP hangs in a child that asks for the threads of its parent.
    _Process.forked = True
    _Process.lock = threading.Lock()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)


def thread_count() -> int:
    """Threads for the next kernel call: this thread's share of the cores, within every limit set."""
    if _Process.forked or _thread.cap == 1:
        return 1
    share = _cores() // max(_Process.busy_threads, 1)
    return max(1, min(openmp_threads(), share, _thread.cap or share))


def thread_limit(n_jobs: int | None) -> int:
    """The number of workers that `n_jobs` stands for."""
    if n_jobs is not None and (not isinstance(n_jobs, Integral) or n_jobs == 0):
        raise ValueError(f"n_jobs must be a positive whole number, or -1 for all cores; got {n_jobs!r}.")
    return max(effective_n_jobs(n_jobs), 1)


@contextmanager
def computing(max_threads: int | None = None) -> Iterator[None]:
    """Wrap a fit or a prediction; also a decorator.

    BLAS stays at one thread meanwhile: its idle threads spin against OpenMP's, and its sums
    depend on their number. The limit is process-wide, so the last thread to leave lifts it.
    """
    outer_cap, outermost = _thread.cap, not _thread.busy
    if max_threads is not None:
        _thread.cap = min(max_threads, outer_cap or max_threads)
    if outermost:
        with _Process.lock:
            if _Process.busy_threads == 0:
                _Process.blas_limit = _blas().limit(limits=1)
            _Process.busy_threads += 1
        _thread.busy = True
    try:
        yield
    finally:
        _thread.cap = outer_cap
        if outermost:
            _thread.busy = False
            with _Process.lock:
                _Process.busy_threads -= 1
                if _Process.busy_threads == 0:
                    _Process.blas_limit.restore_original_limits()


def on_threads(task: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """Tasks side by side, on this thread's share of the cores: LAPACK is serial within a fit."""
    if (threads := min(thread_count(), len(items))) <= 1:
        return [task(item) for item in items]
    serial_task = computing(1)(task)
    pool = ThreadPoolExecutor(threads)
    try:
        futures = [pool.submit(copy_context().run, serial_task, item) for item in items]
        return [future.result() for future in futures]
    finally:
        pool.shutdown(cancel_futures=True)
