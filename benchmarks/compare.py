"""Time omicsurv beside its peers in one run, and print the table. Arguments choose modules of speed/."""

import sys
import warnings
from importlib import import_module
from pathlib import Path

import omicsurv as osv


def amount(value, unit):
    if unit == "B":
        return f"{value / 1e6:.0f} MB"
    return f"{value:.3g} s" if value >= 1 else f"{value * 1000:.3g} ms"


def cells(row):
    target = f"{row.speedup:g}× faster" if row.speedup else f"at most {row.cost:.2g}×"
    if row.theirs is None:
        return row.job, amount(row.ours, row.unit), f"{row.reference}: absent", "", target
    if row.speedup:
        ratio, met = f"{row.theirs / row.ours:.3g}× faster", row.theirs / row.ours >= row.speedup
    else:
        ratio, met = f"{row.ours / row.theirs:.3g}×", row.ours / row.theirs <= row.cost
    verdict = target if met else f"{target}: **missed**"
    return (
        row.job,
        amount(row.ours, row.unit),
        f"{row.reference}: {amount(row.theirs, row.unit)}",
        ratio,
        verdict,
    )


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
