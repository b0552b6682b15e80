"""Any table, from delimited text, a workbook, Parquet or a DataFrame, with its header as written."""

import bz2
import csv
import gzip
import io
import lzma
import os
import re
import warnings
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TextIO, TypeAlias

import pandas as pd

from omicsurv.files.cells import MISSING_WORDS, as_text, clean, decimal_mark, heads_identifiers
from omicsurv.files.damaged_rows import refuse_shifted_rows, refuse_short_rows, refuse_stray_quotes
from omicsurv.files.footers import without_footer
from omicsurv.files.table_layout import COMMENT_MARKS, GEO_SAMPLES, Layout, find_layout
from omicsurv.foundations.columns import MAX_COLUMNS, MAX_VALUES
from omicsurv.foundations.errors import listed, notify

Source: TypeAlias = str | os.PathLike[str] | pd.DataFrame

MAX_FILE_BYTES = 32 * 2**30
MAX_WORKBOOK_BYTES = 2**29
_OPENERS: dict[str, Any] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
_EXTRAS = {".xlsx": "xlsx", ".parquet": "parquet", ".pq": "parquet", ".h5ad": "anndata"}
_CELLS_FOR_DECIMAL = 1500
_WIDE = 2000


@dataclass(frozen=True)
class Table:
    """`body` has numbered columns, so that names in `header` may repeat or be blank."""

    name: str
    header: list[str]
    body: pd.DataFrame
    decimal: str | None = "."
    preamble: list[list[str]] = field(default_factory=list)
    footer: list[str] = field(default_factory=list)


@dataclass(frozen=True, eq=False)
class Part:
    """A workbook's sheet, or one table of an h5ad file, already in memory. It serves as a `Source`."""

    path: Path
    cells: pd.DataFrame
    sheet: str | None = None

    def __fspath__(self) -> str:
        return str(self.path)

    @property
    def name(self) -> str:
        return self.path.name if self.sheet is None else f"{self.path.name} (sheet {self.sheet!r})"


def load_table(source: Source, is_label: Callable[[str], bool] | None = None) -> Table:
    """Cells of a text file stay text. With `is_label`, only the columns whose names it accepts do."""
    if isinstance(source, pd.DataFrame):
        return _from_frame(source, "The table")
    if isinstance(source, Part) and source.sheet is None:
        return _from_frame(source.cells, source.name)
    path = Path(source)
    suffix = path.suffix.lower()
    if suffix == ".xlsx":
        return _from_workbook(source, is_label)
    with reading(path):
        if suffix in (".parquet", ".pq"):
            return _from_frame(pd.read_parquet(path), path.name)
        if suffix in (".xls", ".ods", ".zip", ".tar", ".rds", ".rda", ".rdata"):
            raise ValueError(f"{suffix} files are not read. Unpack it, or save it as CSV, TSV or xlsx")
        with open_text(path) as stream:
            return _from_text(stream, path.name, is_label)


def load_sheets(path: Path) -> list[Part]:
    """The largest first."""
    with reading(path):
        sheets = pd.read_excel(path, None, header=None, dtype=object, na_filter=False, engine="openpyxl")
    parts = (Part(path, cells, title) for title, cells in sheets.items())
    return sorted(parts, key=lambda part: -part.cells.size)


def is_h5ad(source: Source) -> bool:
    return not isinstance(source, pd.DataFrame | Part) and Path(source).suffix.lower() == ".h5ad"


def load_h5ad(path: Path, values: bool = True) -> Any:
    with reading(path):
        import anndata

        adata = anndata.read_h5ad(path, backed=None if values else "r")
        adata.file.close()
        if values and adata.X is None:
            raise ValueError("it has no X. Choose a layer with from_anndata")
        return adata


def open_text(path: Path) -> TextIO:
    return _OPENERS.get(path.suffix.lower(), open)(path, "rt", encoding="utf-8-sig")


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Check the file's size, and turn each way in which it can be unreadable into one ValueError."""
    suffix = path.suffix.lower()
    limit = MAX_WORKBOOK_BYTES if suffix == ".xlsx" else MAX_FILE_BYTES
    if path.stat().st_size > limit:
        raise ValueError(f"{path.name} is larger than the limit of {limit / 2**30:g} GiB.")
    # The libraries behind the binary formats raise errors of any class on a damaged file.
    faults = (Exception,) if suffix in _EXTRAS else (ValueError, OSError, EOFError, csv.Error)
    try:
        yield
    except MemoryError:
        raise
    except ImportError as error:
        extra = _EXTRAS.get(suffix)
        raise ValueError(f"Reading {path.name} needs an extra: pip install 'omicsurv[{extra}]'.") from error
    except UnicodeDecodeError as error:
        raise ValueError(f"{path.name} is not UTF-8 text. Save it with the encoding UTF-8.") from error
    except (*faults, zlib.error, lzma.LZMAError) as error:
        raise ValueError(f"Cannot read {path.name}: {str(error).strip().rstrip('.')}.") from error


def refuse_repeats(names: Any, complaint: str) -> None:
    index = pd.Index(names)
    if not index.is_unique:
        raise ValueError(f"{complaint} {listed(index[index.duplicated()].unique())}.")


def _from_frame(frame: pd.DataFrame, name: str) -> Table:
    header = [clean(str(column)) for column in frame.columns]
    body = frame.set_axis(range(len(header)), axis=1).reset_index(drop=True)
    if not isinstance(frame.index, pd.RangeIndex) or frame.index.name is not None:
        levels = [frame.index.get_level_values(i) for i in range(frame.index.nlevels)]
        labels = [pd.Series(level.astype(object).fillna("").map(str), dtype=object) for level in levels]
        body = pd.concat([*labels, body], axis=1, ignore_index=True)
        headings = [str(level.name or "") for level in levels]
        header = [*("" if heading in header else heading for heading in headings), *header]
    return Table(name, header, body)


def _from_workbook(source: str | os.PathLike[str], is_label: Callable[[str], bool] | None) -> Table:
    path = Path(source)
    sheet, *others = [source] if isinstance(source, Part) else load_sheets(path)
    if others:
        notify(f"{path.name} has {len(others) + 1} sheets; the largest, {sheet.sheet!r}, was read.")
    name = sheet.name if sheet is source else path.name
    # Cells typed as numbers are written with a point. Those kept as text decide only where none has one.
    has_fractions = any(isinstance(cell, float) for cell in sheet.cells.to_numpy().flat)
    text = sheet.cells.to_csv(sep="\t", header=False, index=False, lineterminator="\n")
    with reading(path):
        return _from_text(io.StringIO(text), name, is_label, numbers_are_typed=has_fractions, is_intact=True)


def _from_text(
    stream: TextIO,
    name: str,
    is_label: Callable[[str], bool] | None,
    numbers_are_typed: bool = False,
    is_intact: bool = False,
) -> Table:
    """`is_intact` says that the text was made from cells, so no quote is stray and no row is short."""
    layout = find_layout(stream)
    if is_label is None and any(row[0] == GEO_SAMPLES for row in layout.preamble):
        # A series matrix has its clinical table above the header.
        return Table(name, layout.header, pd.DataFrame(), preamble=layout.preamble)
    width = len(layout.header)
    step = 1 + width * len(layout.first_rows) // _CELLS_FOR_DECIMAL
    is_name = is_label or heads_identifiers
    decimal = "." if numbers_are_typed else _decimal_mark(layout, layout.first_rows, is_name, step)
    if is_label is None or decimal is None:
        options: dict[str, Any] = {"dtype": object, "na_filter": False}
        text_columns = list(range(width))
    else:
        text_columns = sorted(
            {0, width - 1, *(j for j, column in enumerate(layout.header) if is_label(column))}
        )
        options = {
            # pandas 3.1 would take a gene called NA for missing, but for the space. It is stripped below.
            "converters": dict.fromkeys(text_columns, " {}".format),
            "na_values": MISSING_WORDS,
            "decimal": decimal,
        }
    body = _parse(stream, layout, options)
    for j in text_columns:
        body[j] = pd.Series(as_text(body[j]), dtype=object)
        if not is_intact:
            refuse_stray_quotes(stream, layout, body[j].tolist())
    body = _without_empty_rows(body)
    body, footer = (body, []) if is_label is None else without_footer(body)
    if not is_intact and layout.header[-1] and (body[width - 1] == "").any():
        if is_label is None:
            refuse_shifted_rows(stream, layout)
        else:
            refuse_short_rows(stream, layout, footer)
    if is_label is None and not numbers_are_typed and len(body) > len(layout.first_rows):
        # The first rows may hold only whole numbers.
        decimal = _decimal_mark(layout, body.iloc[:: 1 + body.size // 200_000].to_numpy().tolist(), is_name)
    return Table(name, layout.header, body, decimal, layout.preamble, footer)


def _decimal_mark(
    layout: Layout, rows: Sequence[Sequence[str]], is_name: Callable[[str], bool], step: int = 1
) -> str | None:
    """Identifiers have no vote: patient 385 does not make 4.047 a number in the thousands."""
    header = layout.header
    columns = [
        j
        for j in range(0, len(header), step)
        if not is_name(header[j])
        and not ((j == 0 or not header[j - 1]) and all(row[j].isdecimal() for row in rows if j < len(row)))
    ]
    cells = (row[j] for row in rows for j in columns if j < len(row))
    return decimal_mark(set(cells), layout.separator)


def _parse(stream: TextIO, layout: Layout, options: dict[str, Any]) -> pd.DataFrame:
    width = len(layout.header)
    max_rows = min(MAX_COLUMNS, MAX_VALUES // width)
    layout.seek_data(stream)
    try:
        with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
            body = pd.read_csv(
                stream,
                sep=layout.separator,
                header=None,
                names=range(width),
                nrows=max_rows + 1,
                keep_default_na=False,
                skipinitialspace=layout.padded,  # it slows pandas down
                # pandas would take a wide table a few rows at a time, at a cost for each column.
                low_memory=width < _WIDE,
                **options,
            )
    except pd.errors.ParserError as error:
        # pandas counts lines from the first that it was given.
        message = re.sub(r"(?<=line )\d+", lambda n: str(int(n[0]) + layout.lines_before_data), str(error))
        if quote := re.search(r"EOF inside string starting at row (\d+)", message):
            message = f"a quote on line {int(quote[1]) + layout.lines_before_data + 1} is never closed"
        raise ValueError(message.rpartition("C error: ")[2]) from error
    if not isinstance(body.index, pd.RangeIndex):
        raise ValueError(f"the row below its header has more than the header's {width} fields")
    if len(body) > max_rows:
        raise ValueError(f"it has more than the limit of {max_rows:,} rows")
    return body


def _without_empty_rows(body: pd.DataFrame) -> pd.DataFrame:
    if not any(unnamed := [cell == "" or cell.startswith(COMMENT_MARKS) for cell in body[0].tolist()]):
        return body
    suspects = body[unnamed]
    cells = suspects.to_numpy(dtype=object)[:, 1:]
    empty = suspects.index[(pd.isna(cells) | (cells == "")).all(axis=1)]
    return body.drop(index=empty).reset_index(drop=True) if len(empty) else body
