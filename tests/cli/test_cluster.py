"""--scheduler, on a Dask cluster that the test starts on loopback."""

import socket

import pytest

distributed = pytest.importorskip("distributed")


def test_a_cluster_gives_the_same_tables(run, files, fitted, undrawn, tmp_path):
    with distributed.LocalCluster(
        n_workers=1,
        threads_per_worker=2,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        scheduler_kwargs={"dashboard": False},
        local_directory=str(tmp_path / "dask"),
    ) as cluster:
        options = ["--covariate", "age", "--splits", 4, "--bootstrap", 10, "--out", tmp_path]
        run("fit", *files, *options, "--scheduler", cluster.scheduler_address)
        assert cluster.scheduler.n_tasks >= 2
    for name in ("bootstrap_replicates.tsv", "scores.tsv"):
        assert (tmp_path / name).read_text() == (fitted / name).read_text()


def test_a_scheduler_that_does_not_answer(run, files, tmp_path):
    import dask

    with socket.socket() as silent, dask.config.set({"distributed.comm.timeouts.connect": "0.2s"}):
        silent.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{silent.getsockname()[1]}"
        result = run("evaluate", *files, "--scheduler", address, "--out", tmp_path, status=1)
    assert result.stderr.startswith(f"Error: No Dask scheduler answers at {address}")
