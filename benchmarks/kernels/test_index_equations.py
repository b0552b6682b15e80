"""The risk-set kernel sums at the paper's size: 978 patients, 9 terms, 5 strata, 90% censored."""

import pytest
from transcriptions.index import compiled, event_terms, random_problem


@pytest.fixture(params=[1, 2], ids="d={}".format)
def problem(request, benchmark):
    benchmark.group = f"risk-set sums, d = {request.param}"
    return random_problem(978, 9, request.param, n_strata=5, event_share=0.1)


def test_kernel(benchmark, problem, variant):
    assert benchmark(compiled(**problem).terms, problem["directions"])[1].size


def test_transcription(benchmark, problem):
    assert benchmark(event_terms, **problem)[0].size
