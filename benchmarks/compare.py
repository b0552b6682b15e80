"""Time omicsurv beside its peers in one run, and print the table. Arguments choose modules of speed/."""

import sys
import warnings
from importlib import import_module
from pathlib import Path

import omicsurv as osv


def duration(seconds):
    return f"{seconds:.3g} s" if seconds >= 1 else f"{seconds * 1000:.3g} ms"


def cells(row):
    target = f"{row.speedup:g}× faster" if row.speedup else f"at most {row.cost:g}×"
    if row.theirs is None:
        return row.job, duration(row.ours), f"{row.reference}: absent", "", target
    if row.speedup:
        ratio, met = f"{row.theirs / row.ours:.3g}× faster", row.theirs / row.ours >= row.speedup
    else:
        ratio, met = f"{row.ours / row.theirs:.3g}× its time", row.ours / row.theirs <= row.cost
    verdict = target if met else f"{target}: **missed**"
    return row.job, duration(row.ours), f"{row.reference}: {duration(row.theirs)}", ratio, verdict


def main():
    sys.path.append(str(Path(__file__).parents[1] / "tests"))  # for the transcriptions
    warnings.simplefilter("ignore", UserWarning)
    modules = sorted(path.stem for path in (Path(__file__).parent / "speed").glob("*.py"))
    osv.show_versions()
    print("\n| job | omicsurv | reference | ratio | target |\n|---|---|---|---|---|")
    for name in sys.argv[1:] or [name for name in modules if name != "harness"]:
        for row in import_module(f"speed.{name}").rows():
            print("|", " | ".join(cells(row)), "|", flush=True)


if __name__ == "__main__":
    main()
