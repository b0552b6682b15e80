"""Timing for the comparison with peers.

Each other module in this folder defines `rows()`, which yields a `Row` for each job. Run them all with
`python benchmarks/compare.py`, or some with `python benchmarks/compare.py factors index`.
"""

import os
import shutil
import subprocess
import tempfile
import time
import tracemalloc
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from timeit import timeit

import numpy as np
from threadpoolctl import threadpool_limits

PAPER_PATIENTS, PAPER_GENES = 978, 19_149


@dataclass(frozen=True)
class Row:
    """Seconds for us and for the reference (None if it is absent), and the ratio that we aim for.

    `speedup` is the least reference/ours; `cost` is the greatest ours/reference. Give one of them.
    """

    job: str
    ours: float
    reference: str
    theirs: float | None
    speedup: float | None = None
    cost: float | None = None
    unit: str = "s"  # or "B", for bytes


def seconds(call, repeats=5):
    """The median wall-clock time, after one call that warms the caches."""
    time.sleep(0.2)  # lets the idle threads of the previous job's BLAS stop spinning
    call()
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return float(np.median(times))


def on_two_and_one(call, rounds=3):
    """The least seconds of call(n_jobs=2) and call(n_jobs=1), taken in turn, as the speed drifts."""
    times = [[timeit(partial(call, n_jobs=n), number=1) for n in (2, 1)] for _ in range(rounds)]
    return np.min(times, axis=0).tolist()


@cache
def gram():
    """Seconds for X @ X.T at the paper's size: the unit where no peer does the job."""
    X = np.random.default_rng(0).standard_normal((PAPER_PATIENTS, PAPER_GENES))
    return seconds(lambda: X @ X.T, repeats=9)


@cache
def multiply_add_rate():
    """Multiply-adds a second on one core, in BLAS's matrix product, which runs near the processor's peak."""
    A = np.ones((1200, 1200))
    with threadpool_limits(1):
        return len(A) ** 3 / seconds(lambda: A @ A)


def peak_bytes(call):
    """The most memory that Python and NumPy hold during the call, beyond what they held before it."""
    tracemalloc.start()
    call()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def r_seconds(package, table, call, setup="", repeats=3):
    """Median seconds of an R expression, with the DataFrame `table` as `d`; None without the package.

    RSCRIPTS may list further Rscript programs to try, separated as in PATH.
    """
    script = (
        f"if (!suppressMessages(require({package}))) quit(status = 3)\n"
        f"d <- read.csv('d.csv')\n{setup}\nrun <- function() {{ {call} }}\ninvisible(run())\n"
        "once <- function() { t <- Sys.time(); run(); as.numeric(Sys.time() - t, units = 'secs') }\n"
        f"cat('\\n', median(replicate({repeats}, once())))\n"
    )
    with tempfile.TemporaryDirectory() as folder:
        table.to_csv(Path(folder) / "d.csv", index=False)
        (Path(folder) / "job.R").write_text(script)
        for program in filter(shutil.which, ["Rscript", *os.environ.get("RSCRIPTS", "").split(os.pathsep)]):
            run = subprocess.run([program, "job.R"], cwd=folder, capture_output=True, text=True, check=False)
            if run.returncode == 0:
                return float(run.stdout.split()[-1])
            if run.returncode != 3:
                raise RuntimeError(run.stderr)
    return None
