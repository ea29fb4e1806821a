import pytest

from screening import formats
from screening.formats import grid


@pytest.fixture(params=["row by row", "in bulk"])
def read(tmp_path, request, monkeypatch):
    """Saves text as a file and reads it, as a small table and as a large one."""
    if request.param == "in bulk":
        monkeypatch.setattr(grid, "BULK_ROWS", 0)

    def run(content, name="results.csv", **options):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        (reading,) = formats.read(tmp_path / name, **options)
        return reading

    return run
