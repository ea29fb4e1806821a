"""A large table repeats few names many times. Work on such a column is done once for each."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator
from functools import cache
from typing import Generic, TypeVar

T = TypeVar("T", bound=Hashable)
U = TypeVar("U", bound=Hashable)
V = TypeVar("V", bound=Hashable)


class Coded(Generic[T]):
    """A column as its distinct values, and for each row a position among them."""

    def __init__(self, values: Iterable[T] = ()) -> None:
        self.distinct: list[T] = []
        self._code_of: dict[T, int] = {}
        self.codes: list[int] = list(map(cache(self.code), values))

    def code(self, value: T) -> int:
        code = self._code_of.setdefault(value, len(self.distinct))
        if code == len(self.distinct):
            self.distinct.append(value)
        return code

    def append(self, value: T) -> None:
        self.codes.append(self.code(value))

    def extend(self, values: Iterable[T], positions: list[int]) -> None:
        """By a row for each of these positions among the values."""
        codes = list(map(self.code, values))
        if codes == list(range(len(codes))):
            self.codes += positions
        else:
            self.codes += map(codes.__getitem__, positions) if any(codes) else [0] * len(positions)

    def extend_by(self, function: Callable[[U, V], T], first: "Coded[U]", second: "Coded[V]") -> None:
        """By the function's answer to each row of two columns."""
        if len(second.distinct) == 1:
            self.extend((function(value, second.distinct[0]) for value in first.distinct), first.codes)
        else:
            answer = cache(lambda i, j: self.code(function(first.distinct[i], second.distinct[j])))
            self.codes += map(answer, first.codes, second.codes)

    def __getitem__(self, position: int) -> T:
        return self.distinct[self.codes[position]]

    def __iter__(self) -> Iterator[T]:
        return map(self.distinct.__getitem__, self.codes)

    def counts(self) -> Counter[T]:
        return Counter({self.distinct[code]: rows for code, rows in Counter(self.codes).items()})

    def map(self, function: Callable[[T], U]) -> Iterator[U]:
        """The function's answer for every row, worked out when a value first comes up."""
        return map(cache(lambda code: function(self.distinct[code])), self.codes)

    def converted(self, function: Callable[[T], U]) -> "Coded[U]":
        result = Coded[U]()
        result.extend(map(function, self.distinct), self.codes)
        return result
