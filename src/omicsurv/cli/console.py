"""Messages on stderr: progress, notices, and one line for a failure."""

import os
import re
import shlex
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import click

from omicsurv.foundations.errors import collect_notices

COMMAND_LINE = "omicsurv.command_line"
INTERRUPTED = 130
# The library's messages name Python's arguments.
_OPTIONS = {
    r"\w+= \((--[\w-]+)( in the commands)?\)": r"\1",
    r"time= and event= \(--time and --event in the commands\)": "--time and --event",
    "allow_missing_genes=True": "--allow-missing-genes",
    r"gene_transform='([\w-]+)'": r"--transform \1",
    r" \(genes_in=\)": "",
}


def in_command_terms(message: Any) -> str:
    line = " ".join(str(message).split())
    for argument, option in _OPTIONS.items():
        line = re.sub(argument, option, line)
    return line


class Commands(click.Group):
    """Ends a run that cannot go on with one line and a non-zero status."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        ctx.meta[COMMAND_LINE] = shlex.join(["omicsurv", *map(str, args)])
        return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        if not sys.stderr.isatty():
            # A log file needs few updates of a progress bar. tqdm reads this when it is imported.
            os.environ.setdefault("TQDM_MININTERVAL", "30")
        try:
            return super().invoke(ctx)
        except click.UsageError as error:
            raise click.UsageError(in_command_terms(error.format_message())) from error
        except BrokenPipeError:
            raise
        except (ValueError, OSError) as error:
            raise click.ClickException(in_command_terms(error)) from error
        except MemoryError as error:
            raise click.ClickException("There is not enough memory. Fewer --jobs need less.") from error
        except KeyboardInterrupt:
            click.echo("\nInterrupted.", err=True)
            ctx.exit(INTERRUPTED)


class Console:
    """Says what is being done, and keeps the notices for the report."""

    def __init__(self, quiet: bool) -> None:
        self.progress = not quiet
        self.notices: list[str] = []

    def say(self, message: str) -> None:
        if self.progress:
            click.echo(in_command_terms(message), err=True)

    def note(self, message: Any, *, keep: bool = True) -> None:
        if (line := in_command_terms(message)) not in self.notices:
            click.echo(f"Note: {line}", err=True)
            self.notices += [line] * keep

    @contextmanager
    def step(self, doing: str, known: str | None = None) -> Iterator[None]:
        """Notices that hold the text `known` repeat what an earlier step has said."""
        self.say(f"{doing} ...")
        with collect_notices() as notices:
            yield
        for notice in notices:
            if known is None or known not in str(notice):
                self.note(notice)
