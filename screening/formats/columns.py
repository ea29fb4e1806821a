"""Some rows of a table, by column. Names repeat, so work on them is done once for each distinct text."""

from collections.abc import Callable, Sequence
from typing import Protocol

from screening.formats.cells import plain_numbers


class Columns(Protocol):
    def __len__(self) -> int: ...

    def numbers(self, position: int) -> list[float] | None:
        """None unless every cell is a plain, finite number."""

    def texts(self, position: int) -> Sequence[str]: ...

    def map(self, cached: Callable[..., int], positions: Sequence[int]) -> list[int]:
        """For each row, the answer to its cells at these positions."""


class FewRows:
    """Rows of one width."""

    def __init__(self, rows: Sequence[Sequence[str]]) -> None:
        self._columns = list(zip(*rows, strict=True))

    def __len__(self) -> int:
        return len(self._columns[0])

    def numbers(self, position: int) -> list[float] | None:
        return plain_numbers(self._columns[position])

    def texts(self, position: int) -> Sequence[str]:
        return self._columns[position]

    def map(self, cached: Callable[..., int], positions: Sequence[int]) -> list[int]:
        return list(map(cached, *(self._columns[position] for position in positions)))
