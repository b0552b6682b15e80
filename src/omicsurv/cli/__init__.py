"""The `omicsurv` command. Nothing heavy is imported until a command runs, so that `--help` is quick."""

from omicsurv.cli.commands import main

__all__ = ["main"]
