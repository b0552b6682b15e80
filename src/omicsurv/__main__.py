"""`python -m omicsurv` runs the commands."""

from omicsurv.cli import main

if __name__ == "__main__":
    main(prog_name="omicsurv")
