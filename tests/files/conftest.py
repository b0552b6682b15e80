import pytest


@pytest.fixture
def write(tmp_path):
    """Writes text to a file, byte for byte, and gives its path."""

    def write_file(name, text):
        path = tmp_path / name
        path.write_bytes(text.encode())
        return path

    return write_file
