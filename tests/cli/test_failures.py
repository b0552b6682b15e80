"""Bad input gets one line, and a run that fails leaves earlier results whole."""

import shutil
import signal
import subprocess
import sys
import time
from dataclasses import replace

import pytest


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.fixture
def earlier(fitted, tmp_path):
    return shutil.copytree(fitted, tmp_path / "results")


@pytest.mark.parametrize(
    ("options", "status", "message"),
    [
        (["--covariate", "weight"], 1, "no column 'weight'"),
        (["--time", "os_days", "--event", "subtype"], 1, "means an event, with --event-value."),
        (["--time", "age"], 1, "with --time and --event. Candidates"),
        (["--set", "alpha=7"], 1, "alpha must be a number from 0 to 1"),
        (["--set", "n_factors=2"], 2, "--set cannot set n_factors"),
        (["--set", "alpha"], 2, "NAME=VALUE"),
        (["--gene-sets", __file__], 2, "need --model factor"),
        (["--strata", "age", "--covariate", "age"], 2, "both --strata and a --covariate"),
        (["--times", "soon"], 2, "--times"),
        (["--times", "-1"], 2, "--times"),
        (["--jobs", "0"], 2, "--jobs"),
        (["--bootstrap", "1"], 2, "at least 2"),
        (["--sample-map", "absent.tsv"], 2, "does not exist"),
    ],
)
def test_one_line_for_bad_input(run, files, tmp_path, options, status, message):
    result = run("fit", *files, *options, "--quiet", "--out", tmp_path / "new", status=status)
    (line,) = (line for line in result.stderr.splitlines() if not line.startswith("Note: "))
    assert line.startswith("Error: ")
    assert message in line
    assert not result.stdout
    assert not (tmp_path / "new").exists()


def test_an_unusable_folder_is_refused_before_any_work(run, files):
    assert run("fit", *files, "--out", files[0] / "results", status=1).stderr.startswith(
        "Error: Cannot write"
    )


def test_predict_says_what_it_lacks(run, files, fitted):
    assert (
        "uses age: give the CLINICAL file" in run("predict", fitted / "model.npz", files[0], status=1).stderr
    )
    assert run("predict", files[1], *files, status=1).stderr.count("\n") == 1


@pytest.mark.parametrize(
    ("fault", "status"), [(OSError("No space left on device"), 1), (KeyboardInterrupt(), 130)]
)
def test_a_failure_while_writing(run, files, earlier, monkeypatch, fault, status):
    def fail(study):
        raise fault

    before = contents(earlier)
    monkeypatch.setattr("omicsurv.report.page.render", fail)
    run("fit", *files, "--splits", 0, "--out", earlier, status=status)
    assert contents(earlier) == before


@pytest.mark.skipif(sys.platform == "win32", reason="sends a POSIX signal")
def test_ctrl_c_during_a_bootstrap(files, earlier):
    before = contents(earlier)
    command = [sys.executable, "-m", "omicsurv", "fit", *files, "--splits", "0", "--bootstrap", "500000"]
    with subprocess.Popen(
        [*command, "--jobs", "2", "--out", earlier],
        stderr=subprocess.PIPE,
        # A test run in the background would hand on an ignored SIGINT.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            said = b""
            while b"bootstrap: " not in said and (more := process.stderr.read1()):
                said += more
            time.sleep(1)  # tqdm draws the bar before it has finished making it
            process.send_signal(signal.SIGINT)
            said += process.communicate(timeout=60)[1]
        finally:
            process.kill()
    assert (process.returncode, said.splitlines()[-1]) == (130, b"Interrupted.")
    assert b"Traceback" not in said
    assert contents(earlier) == before


def test_no_table_of_an_earlier_fit_is_left_beside_a_new_one(run, files, earlier, undrawn):
    (earlier / "notes.txt").write_text("mine")
    run("fit", *files, "--model", "factor", "--splits", 0, "--out", earlier)
    assert set(contents(earlier)) == {
        "model.npz",
        "summary.tsv",
        "predictions.tsv",
        "report.html",
        "notes.txt",
    }


@pytest.mark.parametrize("model", ["factor", "acpr"])
def test_a_tiny_cohort_gets_a_report(run, cohort, tmp_path, model):
    files = replace(cohort, X=cohort.X.iloc[:15], y=cohort.y[:15]).write(tmp_path)[:2]
    run("fit", *files, "--model", model, "--splits", 3, "--out", tmp_path)
    assert "15 patients" in (tmp_path / "report.html").read_text("utf-8")
