"""Writing results: text stays text, and earlier results stay whole until the new ones are."""

import os
import signal
import sys
import tempfile
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click
import pandas as pd

# A spreadsheet runs a cell that starts with one of these as a formula.
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def as_tsv(table: pd.DataFrame) -> str:
    """With the index as leading columns. Text that looks like a formula gets an apostrophe before it."""
    flat = table.reset_index(allow_duplicates=True) if any(table.index.names) else table.copy()
    for position, dtype in enumerate(flat.dtypes):
        if dtype.kind == "O":
            flat.isetitem(position, flat.iloc[:, position].map(_as_text))
    flat.columns = flat.columns.map(_as_text)
    return flat.to_csv(sep="\t", index=False, na_rep="NA", lineterminator="\n")


def _as_text(cell: Any) -> Any:
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(_FORMULA_STARTS) else cell


def show(table: pd.DataFrame) -> None:
    """Aligned and rounded for a terminal; as in the file for a pipe."""
    if sys.stdout.isatty():
        click.echo(table.to_string(float_format="{:.4g}".format))
    else:
        click.echo(as_tsv(table), nl=False)


def write_text(path: Path, content: pd.DataFrame | str) -> None:
    path.parent.mkdir(exist_ok=True)
    path.write_text(content if isinstance(content, str) else as_tsv(content), "utf-8", newline="\n")


def check_writable(folder: Path) -> None:
    """So that a long run does not end with nowhere to write."""
    nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    if not nearest.is_dir() or not os.access(nearest, os.W_OK | os.X_OK):
        raise ValueError(f"Cannot write to {folder}: {nearest} is not a folder that you may write to.")


@contextmanager
def replacing(folder: Path, outdated: Iterable[str] = ()) -> Iterator[Path]:
    """Yield an empty folder, whose files move into `folder` together if the block ends well.

    `outdated` names the files of an earlier run, which must not be left beside the new ones.
    """
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".omicsurv-", dir=folder) as name:
        staging = Path(name)
        yield staging
        moves = {new: folder / new.relative_to(staging) for new in staging.rglob("*") if new.is_file()}
        for target in moves.values():
            target.parent.mkdir(exist_ok=True)
            if target.is_dir():
                raise ValueError(f"Cannot write {target}: there is a folder of that name.")
        with _uninterrupted():
            for new, target in moves.items():
                new.replace(target)
            for old in {folder / name for name in outdated} - set(moves.values()):
                old.unlink(missing_ok=True)


@contextmanager
def _uninterrupted() -> Iterator[None]:
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    handlers = {kind: signal.signal(kind, signal.SIG_IGN) for kind in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield
    finally:
        for kind, handler in handlers.items():
            signal.signal(kind, handler)
