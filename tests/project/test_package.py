import os
import subprocess
import sys

import pytest

import omicsurv as osv
from omicsurv._kernels import runtime


def python(script, **environment):
    command = [sys.executable, "-c", script]
    return subprocess.run(command, env=os.environ | environment, capture_output=True, text=True)


@pytest.mark.parametrize("name", osv.__all__)
def test_every_public_name_is_documented(name):
    assert getattr(osv, name).__doc__


def test_importing_the_package_loads_nothing_heavy():
    assert python("import sys, omicsurv; print('numpy' in sys.modules)").stdout.strip() == "False"


def test_show_versions_names_the_variant_openmp_and_blas(capsys):
    osv.show_versions()
    shown = capsys.readouterr().out
    assert runtime.variant() in shown
    assert "OpenMP" in shown
    assert "BLAS" in shown


def test_the_environment_forces_a_variant():
    script = "from omicsurv._kernels import runtime; print(runtime.variant())"
    assert python(script, OMICSURV_SIMD="baseline").stdout.strip() == "baseline"
    assert "OMICSURV_SIMD" in python(script, OMICSURV_SIMD="mmx").stderr
