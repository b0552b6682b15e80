import os
import signal
import threading

import joblib
import pytest
from pandas.testing import assert_frame_equal

import omicsurv as osv

distributed = pytest.importorskip("distributed")


class KillsAWorker(distributed.SchedulerPlugin):
    """Kills the process of the worker that finishes the third batch."""

    def __init__(self):
        self.processes, self.batches, self.killed = {}, 0, threading.Event()

    def transition(self, key, start, finish, *args, worker=None, **kwargs):
        if (start, finish) == ("processing", "memory"):
            self.batches += 1
            if self.batches == 3:
                os.kill(self.processes[worker], getattr(signal, "SIGKILL", signal.SIGTERM))
                self.killed.set()


def test_a_cluster_gives_the_same_replicates_even_if_a_worker_dies():
    cohort = osv.simulate.index_design("table 3", random_state=0)
    model = osv.IndexSurvival().fit(cohort.X, cohort.y)

    def replicates():
        return osv.bootstrap(model, cohort.X, cohort.y, n_resamples=600, random_state=0).replicates

    expected, killer = replicates(), KillsAWorker()
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with (
        distributed.LocalCluster(**options) as cluster,
        distributed.Client(cluster) as client,
        joblib.parallel_config(backend="dask"),
    ):
        assert_frame_equal(replicates(), expected, check_exact=True)
        killer.processes = client.run(os.getpid)
        cluster.scheduler.add_plugin(killer)
        assert_frame_equal(replicates(), expected, check_exact=True)
        assert killer.killed.is_set()
