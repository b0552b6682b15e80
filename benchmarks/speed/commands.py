"""Start-up, and each command from start to finish at the paper's size."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from speed.files import write_matrix
from speed.harness import PAPER_GENES, PAPER_PATIENTS, Row, seconds

import omicsurv as osv


def python(*arguments):
    subprocess.run([sys.executable, *map(str, arguments)], check=True, capture_output=True)


def timed(*arguments):
    """Seconds for a command, and for the last part of it: drawing the report, with its imports."""
    command = [sys.executable, "-m", "omicsurv", *map(str, arguments)]
    start = drawing = wrote = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as process:
        for line in process.stderr:
            drawing = time.perf_counter() if line.startswith("Drawing") else drawing
            wrote = time.perf_counter() if line.startswith("Wrote") else wrote
    if process.returncode:
        raise RuntimeError(line)
    return time.perf_counter() - start, wrote - drawing


def write_cohort(folder):
    cohort = osv.simulate.example_cohort(PAPER_PATIENTS, PAPER_GENES, random_state=0)
    # The paper's share of events, one in ten, by ending follow-up early.
    end = np.sort(cohort.y["time"][cohort.y["event"]])[PAPER_PATIENTS // 10]
    time, event = np.minimum(cohort.y["time"], end), cohort.y["event"] & (cohort.y["time"] < end)
    files = folder / "expression.tsv", folder / "clinical.tsv"
    write_matrix(cohort.X.iloc[:, :-2].T, files[0])
    cohort.X.iloc[:, -2:].assign(time=time, event=event).to_csv(files[1], sep="\t")
    return files


def rows():
    numpy = seconds(lambda: python("-c", "import numpy"))
    yield Row(
        "`import omicsurv`", seconds(lambda: python("-c", "import omicsurv")), "`import numpy`", numpy, cost=1
    )
    yield Row(
        "`omicsurv --help`",
        seconds(lambda: python("-m", "omicsurv", "--help")),
        "`import numpy`",
        numpy,
        cost=1,
    )
    with tempfile.TemporaryDirectory() as name:
        out, files = Path(name) / "out", write_cohort(Path(name))
        script = "import sys, pandas, sklearn.base; pandas.read_csv(sys.argv[1], sep='\\t', index_col=0)"
        loading = seconds(lambda: python("-c", script, files[0]), repeats=3)
        for job in ("screen", "evaluate", "fit --model acpr", "fit --model factor"):
            strata = ["--strata", "subtype"] * (job != "screen")
            whole, drawing = timed(*job.split(), *files, "--covariate", "age", *strata, "--out", out)
            yield Row(
                f"`omicsurv {job}`: drawing the report", drawing, "the whole command", whole, cost=1 / 3
            )
        whole = timed("predict", out / "model.npz", *files)[0]
        yield Row(
            "`omicsurv predict`", whole, "importing scikit-learn and reading the matrix", loading, cost=1.5
        )
