"""The versions and hardware paths that a result was computed with."""

import platform
from importlib.metadata import version

from threadpoolctl import threadpool_info

from omicsurv import __version__
from omicsurv._kernels import runtime
from omicsurv._kernels.threads import thread_count


def versions() -> dict[str, str]:
    import scipy.linalg  # noqa: F401  (loads the BLAS that the kernels call)

    blas = [
        f"{library['internal_api']} {library['version']} ({library.get('architecture', 'unknown core')})"
        for library in threadpool_info()
        if library["user_api"] == "blas"
    ]
    openmp = f"{runtime.OPENMP_VERSION}, {thread_count()} thread(s)" if runtime.OPENMP_VERSION else "absent"
    return {
        "omicsurv": __version__,
        "kernel variant": f"{runtime.variant()} (available: {', '.join(runtime.VARIANTS)})",
        "OpenMP": openmp,
        "BLAS": "; ".join(blas) or "not identified",
        "Python": f"{platform.python_version()} on {platform.system()} {platform.machine()}",
        **{name: version(name) for name in ("numpy", "scipy", "pandas", "scikit-learn", "joblib")},
    }


def show_versions() -> None:
    """Print the kernel variant, OpenMP, BLAS and the versions of the main dependencies."""
    for name, value in versions().items():
        print(f"{name:>15}: {value}")
