"""Numbers and energy units, as they stand in cells and headers."""

import math
import re
from collections.abc import Sequence
from contextlib import suppress

from screening.catalog.formulas import tidy
from screening.errors import ScreeningError

# CODATA 2018.
EV_PER = {
    "eV": 1.0,
    "meV": 1e-3,
    "kJ/mol": 1 / 96.48533212,
    "kcal/mol": 4.184 / 96.48533212,
    "Ry": 13.605693122994,
    "Ha": 27.211386245988,
}

_PER_MOLE = r"[ /_·.]*(?:per[ _])?mole?(?:\^?-1)?"
_SPELLINGS = {
    "eV": "ev",
    "meV": "mev",
    "kJ/mol": f"kj{_PER_MOLE}",
    "kcal/mol": f"kcal{_PER_MOLE}",
    "Ry": "ry|ryd|rydbergs?",
    "Ha": "ha|hartrees?",
}
_UNIT = re.compile(
    rf"(?<![a-z])(?:{'|'.join(f'({s})' for s in _SPELLINGS.values())})(?![a-z])", re.IGNORECASE
)
_NUMBER = re.compile(r"[+-]?(?:[0-9]+[.,]?[0-9]*|[.,][0-9]+)(?:[eEdD][+-]?[0-9]+)?")
_BLANKS = frozenset({"", "-", "--", "n/a", "na", "n.a.", "#n/a", "nan", "none", "null"})


def _unit_of(match: re.Match[str]) -> str:
    return list(_SPELLINGS)[(match.lastindex or 1) - 1]


def units_in(text: str) -> set[str]:
    return {_unit_of(match) for match in _UNIT.finditer(text)}


def split_unit(text: str) -> tuple[str, str | None]:
    """("E_ads", "kJ/mol") from `E_ads (kJ/mol)`, `E_ads_kj_mol` or `E_ads in kJ mol-1`."""
    for match in _UNIT.finditer(text):
        if not text[match.end() :].strip(" )]"):
            return text[: match.start()].rstrip(" _/,([").removesuffix(" in"), _unit_of(match)
    return text, None


def parse_unit(text: str) -> str | None:
    rest, unit = split_unit(tidy(text))
    if rest.strip("-()[]"):
        raise ScreeningError(f'"{tidy(text)}" is not one of the units {", ".join(EV_PER)}.')
    return unit


def is_unit_or_dash(text: str) -> bool:
    """Whether a cell could stand in a row of units."""
    return re.fullmatch(r"[-–—\s]*|\(\D*\)|\[\D*\]", _UNIT.sub("", text.strip()[:50])) is not None


def agreed_unit(*units: str | None) -> str | None:
    """The one unit that a header, a row and a cell state between them."""
    stated = sorted(set(filter(None, units)))
    if len(stated) > 1:
        raise ScreeningError(f"The energy is said to be in both {' and '.join(stated)}.")
    return stated[0] if stated else None


def is_blank(text: str) -> bool:
    return tidy(text).lower() in _BLANKS


def number(text: str) -> float:
    """A finite number, with a decimal point or a decimal comma."""
    written = tidy(text)
    if _NUMBER.fullmatch(written):
        value = float(written.lower().replace(",", ".").replace("d", "e"))
        if math.isfinite(value):
            return value
    raise ScreeningError(f'"{written}" is not a number.' if written else "A number is missing.")


def large_number(text: str) -> float:
    """Of a kind that may run into thousands, such as a price."""
    if re.fullmatch(r"[+-]?[1-9][0-9]{0,2},[0-9]{3}", written := tidy(text)):
        raise ScreeningError(f'The comma in "{written}" could mark thousands or decimals. Write it without.')
    return number(written)


def plain_numbers(texts: Sequence[str]) -> list[float] | None:
    """A whole column at once, if it holds nothing but finite numbers that Python reads as we would."""
    if "_" not in "".join(texts):
        with suppress(ValueError):
            values = list(map(float, texts))
            return values if math.isfinite(sum(values)) else None
    return None


def energy_ev(text: str, unit: str | None) -> float:
    """An energy that may carry its own unit; eV if nothing says otherwise."""
    written = tidy(text)
    amount, own_unit = (written, None) if _NUMBER.fullmatch(written) else split_unit(written)
    if not amount:
        raise ScreeningError("The energy is missing.")
    unit = agreed_unit(unit, own_unit) or "eV"
    # Only in meV is an adsorption energy large enough for a thousands separator.
    may_be_thousands = unit == "meV" and abs(number(amount)) < 100
    return (large_number if may_be_thousands else number)(amount) * EV_PER[unit]
