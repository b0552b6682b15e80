import multiprocessing
from concurrent.futures import ThreadPoolExecutor

import joblib
import pytest
from estimators import SURVIVAL_MODELS, fitted, small_cohort
from numpy.testing import assert_array_equal
from threadpoolctl import threadpool_info

from omicsurv._kernels.threads import thread_count


def risks(name):
    X, y = small_cohort(name, n=400)
    return fitted(name, X, y).predict(X)


@pytest.fixture(scope="module")
def expected():
    return [risks(name) for name in SURVIVAL_MODELS]


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_several_python_threads(expected):
    limits = threadpool_info()
    with ThreadPoolExecutor(4) as pool:
        assert_array_equal(list(pool.map(risks, SURVIVAL_MODELS)), expected)
    assert threadpool_info() == limits


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
def test_after_a_fork(expected):
    context = multiprocessing.get_context("fork")
    receiver, sender = context.Pipe()
    child = context.Process(
        target=lambda: sender.send([risks(name) for name in SURVIVAL_MODELS]), daemon=True
    )
    child.start()
    assert receiver.poll(300)
    assert_array_equal(receiver.recv(), expected)
    child.join()


def test_inside_joblib_workers(expected):
    cohorts = {name: small_cohort(name, n=400) for name in SURVIVAL_MODELS}
    with joblib.Parallel(n_jobs=2) as pool:
        models = pool(joblib.delayed(SURVIVAL_MODELS[name]().fit)(*cohorts[name]) for name in cohorts)
        threads = pool(joblib.delayed(thread_count)() for _ in range(2))
    assert_array_equal(
        [model.predict(X) for model, (X, _) in zip(models, cohorts.values(), strict=True)], expected
    )
    assert max(threads) <= max(joblib.cpu_count() // 2, 1)
