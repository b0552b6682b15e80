"""Where resampling runs: on threads here, or on a Dask cluster."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from joblib import parallel_config

from omicsurv._kernels.threads import computing
from omicsurv.resampling.parallel import thread_limit


@dataclass(frozen=True)
class Workers:
    jobs: int
    on_cluster: bool

    def here(self) -> Any:
        """A block for work in this process."""
        return computing(thread_limit(self.jobs))

    @contextmanager
    def anywhere(self) -> Iterator[int]:
        """A block for resampling; it yields `n_jobs`."""
        if self.on_cluster:
            with parallel_config(backend="dask"):
                yield -1
        else:
            yield self.jobs


@contextmanager
def connect(jobs: int, scheduler: str | None = None) -> Iterator[Workers]:
    if scheduler is None:
        yield Workers(jobs, False)
        return
    try:
        from distributed import Client
    except ImportError as error:
        raise ValueError("--scheduler needs an extra: pip install 'omicsurv[dask]'.") from error
    try:
        client = Client(scheduler)
    except (OSError, ValueError) as error:
        raise ValueError(f"No Dask scheduler answers at {scheduler}: {error}") from error
    with client:
        yield Workers(jobs, True)
