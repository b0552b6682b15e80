"""Input past a stated limit is refused before it costs memory or time."""

import subprocess
import sys

import pytest

PRELUDE = """
import resource, numpy as np, omicsurv as osv
from estimators import SURVIVAL_MODELS
models = [make().set_params(**{key: None for key in ("strata", "covariates") if key in make().get_params()})
          for make in SURVIVAL_MODELS.values()]
osv.screen, osv.bootstrap
in_use = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (in_use + 2**30, in_use + 2**30))
resource.setrlimit(resource.RLIMIT_CPU, (60, 60))

def outcome(n):
    return osv.make_outcome(np.arange(1, n + 1), np.ones(n))

def expect(kind, words, call, *args, **kwargs):
    try:
        call(*args, **kwargs)
    except kind as error:
        assert words in str(error), error
    else:
        raise AssertionError("nothing was refused")
"""

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="caps memory as Linux does")


def run_capped(script, request):
    run = subprocess.run(
        [sys.executable, "-c", PRELUDE + script], cwd=request.path.parents[1], capture_output=True, text=True
    )
    assert run.returncode == 0, run.stderr


def test_oversized_input_is_refused(request):
    script = """
for shape in [(2_000_001, 3), (10, 5_000_001), (100_000, 100_000)]:
    X, y = np.broadcast_to(1.0, shape), outcome(shape[0])
    for call in [*(model.fit for model in models), osv.screen, osv.check_models]:
        expect(ValueError, "limit", call, X, y)
rng = np.random.default_rng(0)
expect(ValueError, "limit", osv.IndexSurvival().fit, rng.normal(size=(600, 501)), outcome(600))
expect(ValueError, "limit", osv.IndexSurvival(2).fit, rng.normal(size=(150_000, 3)), outcome(150_000))
expect(ValueError, "n_resamples", osv.bootstrap, models[0], X, y, n_resamples=10**9)
"""
    run_capped(script, request)


def test_a_failed_allocation_raises_memory_error(request):
    script = """
X, y = np.broadcast_to(np.arange(30_000.0)[:, None], (30_000, 100_000)), outcome(30_000)
expect(MemoryError, "", osv.FactorSurvival().fit, X, y)
"""
    run_capped(script, request)
