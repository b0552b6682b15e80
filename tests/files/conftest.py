import pytest

import omicsurv as osv
from omicsurv.foundations.errors import collect_notices


@pytest.fixture
def write(tmp_path):
    """Writes text to a file, byte for byte, and gives its path."""

    def write_file(name, text):
        path = tmp_path / name
        path.write_bytes(text.encode())
        return path

    return write_file


@pytest.fixture
def read(write):
    """Gives X, y and the notice, from two texts or from tables saved without their index."""

    def read_texts(expression, clinical, **options):
        texts = (
            each if isinstance(each, str) else each.to_csv(index=False) for each in (expression, clinical)
        )
        with collect_notices() as notices:
            X, y = osv.read_cohort(*map(write, ("e.csv", "c.csv"), texts), **options)
        assert len(notices) <= 1
        return X, y, "".join(map(str, notices))

    return read_texts
