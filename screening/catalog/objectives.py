"""What surfaces are ranked by: windows on adsorption energies, and the rules in which users write them."""

import math
import re
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Self

from screening.catalog.adsorbates import parse_adsorbate
from screening.catalog.formulas import tidy
from screening.errors import ScreeningError

Corrections = Mapping[str, Mapping[str, float]]
"""Energies to add, in eV, by adsorbate and then by name: {"H": {"zero-point": 0.04}}."""

LOWEST_ERROR = "error"  # what `suggest` takes in place of an objective
USUAL_HALF_WIDTH_EV = 0.1
MOST_CRITERIA = 8
RULE_EXAMPLES = '"H = -0.24", "O - OH = 1.2 +- 0.2", "-1 < N < -0.6" or "H = -0.24 and CO > -0.5"'

_NUMBER = r"[-+]?(?:\d+(?:[.,]\d*)?|[.,]\d+)"
_SPECIES = r"[\w*()]+"
_CRITERION = re.compile(
    rf"(?:(?P<left>{_NUMBER})(?:eV)?(?P<left_sign>[<>]))?"
    rf"(?P<adsorbate>{_SPECIES})(?:-(?P<minus>{_SPECIES}))?"
    rf"(?P<sign>[=<>])(?P<right>{_NUMBER})(?:eV)?(?:±(?P<width>{_NUMBER})(?:eV)?)?",
    re.IGNORECASE,
)
_BETWEEN_CRITERIA = re.compile(r";| and |,(?!\d)", re.IGNORECASE)
_SPELLINGS = {"+/-": "±", "+-": "±", "<=": "<", "≤": "<", ">=": ">", "≥": ">", "==": "="}
_CORRECTION = re.compile(rf"([^:=]+):([^=]+)= ?({_NUMBER}) ?(?:eV)?")


@dataclass(frozen=True)
class Criterion:
    """A window on one corrected energy, or on the difference of two. One side may be open."""

    adsorbate: str
    minus: str | None = None
    low_ev: float | None = None
    high_ev: float | None = None

    @property
    def quantity(self) -> str:
        return f"{self.adsorbate} - {self.minus}" if self.minus else self.adsorbate

    @property
    def signs(self) -> dict[str, int]:
        return {self.adsorbate: 1, self.minus: -1} if self.minus else {self.adsorbate: 1}

    def __str__(self) -> str:
        if self.high_ev is None:
            return f"{self.quantity} > {self.low_ev:g}"
        low = "" if self.low_ev is None else f"{self.low_ev:g} < "
        return f"{low}{self.quantity} < {self.high_ev:g}"


@dataclass(frozen=True)
class Objective:
    criteria: tuple[Criterion, ...]
    corrections_ev: Corrections = field(default_factory=dict)
    measured_from: str | None = None  # a surface whose energies are subtracted first
    note: str = ""
    edge_potential_v: float | None = None  # the limiting potential at the edge of the window
    otherwise: str | None = None  # the objective to use in a setup that lacks an adsorbate of this one

    @classmethod
    def from_definition(cls, definition: Mapping[str, Any]) -> Self:
        return cls(**{**definition, "criteria": tuple(Criterion(**c) for c in definition["criteria"])})

    @property
    def definition(self) -> dict[str, Any]:
        return asdict(self)

    @property
    def adsorbates(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(name for criterion in self.criteria for name in criterion.signs))

    @property
    def rule(self) -> str:
        return " and ".join(map(str, self.criteria))

    @property
    def corrections_text(self) -> str:
        return ", ".join(
            f"{adsorbate} {ev:+g} eV ({name})"
            for adsorbate, named in self.corrections_ev.items()
            for name, ev in named.items()
        )

    def corrected(self, corrections_ev: Corrections) -> Self:
        """With these corrections added. One of the same adsorbate and name is replaced."""
        merged = {adsorbate: dict(named) for adsorbate, named in self.corrections_ev.items()}
        for written, named in corrections_ev.items():
            adsorbate = parse_adsorbate(written)
            if adsorbate not in self.adsorbates:
                raise ScreeningError(f"There is a correction for {adsorbate}, which is not in {self.rule}.")
            if not isinstance(named, Mapping) or not all(map(math.isfinite, named.values())):
                raise ScreeningError(
                    f'Give corrections as names and numbers: {{"{adsorbate}": {{"entropy": 0.2}}}}.'
                )
            merged.setdefault(adsorbate, {}).update({tidy(name): float(ev) for name, ev in named.items()})
        return replace(self, corrections_ev=merged)


def is_rule(text: str) -> bool:
    """Names of objectives hold none of these signs."""
    return any(sign in text for sign in "=<>≤≥")


def parse_rule(text: str) -> Objective:
    parts = [part for part in _BETWEEN_CRITERIA.split(tidy(text)) if part.strip()]
    if not 0 < len(parts) <= MOST_CRITERIA:
        raise ScreeningError(f"A rule has 1 to {MOST_CRITERIA} criteria, such as {RULE_EXAMPLES}.")
    return Objective(_merged([_parse_criterion(part.strip()) for part in parts]))


def parse_corrections(texts: list[str]) -> Corrections:
    """From texts such as `H:zero-point=0.04`."""
    corrections: dict[str, dict[str, float]] = {}
    for text in map(tidy, texts):
        if not (match := _CORRECTION.fullmatch(text)):
            raise ScreeningError(
                f'Write the correction "{text}" as ADSORBATE:NAME=EV, such as H:entropy=0.2.'
            )
        named, name = corrections.setdefault(parse_adsorbate(match[1]), {}), match[2].strip()
        if name in named:
            raise ScreeningError(f'The correction "{name}" of {match[1]} is given twice.')
        named[name] = _number(match[3])
    return corrections


def _parse_criterion(text: str) -> Criterion:
    compact = re.sub(r"(?<![\w.]) | (?![\w.])| (?=eV)", "", text, flags=re.IGNORECASE)
    for spelling, sign in _SPELLINGS.items():
        compact = compact.replace(spelling, sign)
    match = _CRITERION.fullmatch(compact)
    if (
        not match
        or match["left_sign"] not in (None, match["sign"])
        or (match["width"] and match["sign"] != "=")
    ):
        raise ScreeningError(f'"{text}" is not a criterion. Write, for example, {RULE_EXAMPLES}.')
    adsorbate, minus = _adsorbate(match["adsorbate"]), match["minus"] and _adsorbate(match["minus"])
    if adsorbate == minus:
        raise ScreeningError(f'"{text}" subtracts {adsorbate} from itself.')
    left, right = _number(match["left"]) if match["left"] else None, _number(match["right"])
    if match["sign"] == "=":
        width = _number(match["width"]) if match["width"] else USUAL_HALF_WIDTH_EV
        return Criterion(adsorbate, minus, round(right - width, 9), round(right + width, 9))
    return Criterion(adsorbate, minus, *((left, right) if match["sign"] == "<" else (right, left)))


def _merged(criteria: list[Criterion]) -> tuple[Criterion, ...]:
    """Chances are multiplied, so `H > -1 and H < 0` must become one window."""
    merged = []
    for adsorbate, minus in dict.fromkeys((c.adsorbate, c.minus) for c in criteria):
        same = [c for c in criteria if (c.adsorbate, c.minus) == (adsorbate, minus)]
        low = max((c.low_ev for c in same if c.low_ev is not None), default=None)
        high = min((c.high_ev for c in same if c.high_ev is not None), default=None)
        merged.append(Criterion(adsorbate, minus, low, high))
        if low is not None and high is not None and low >= high:
            raise ScreeningError(f"The window {merged[-1]} is empty.")
    return tuple(merged)


def _adsorbate(text: str) -> str:
    return parse_adsorbate(re.sub(r"^E\((.+)\)$", r"\1", text))


def _number(text: str) -> float:
    return float(text.replace(",", "."))
