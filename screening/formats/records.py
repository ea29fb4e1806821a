"""The plain records that every reader yields."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from screening.catalog.adsorbates import Gases
from screening.catalog.names import Located
from screening.catalog.names import Place as Place
from screening.coded import Coded


class Meaning(NamedTuple):
    """What a row says beside its place and its number. A table has few distinct ones."""

    adsorbate: str
    gases: Gases | None = None
    sign: int = 1
    """-1 if the number was written for a desorption."""
    reason: str | None = None
    setup: str | None = None

    def unless(self, reason: str | None) -> "Meaning":
        """Set aside for this reason, if there is one and no earlier one."""
        return (
            Meaning(self.adsorbate, reason=reason, setup=self.setup) if reason and not self.reason else self
        )


class AdsorptionEnergy(NamedTuple):
    """The energy of `gases + * -> adsorbate*`, or of a row that is set aside, as it was written."""

    line: int
    place: Place
    adsorbate: str
    """Any text if the row is set aside for more than its site."""
    energy_ev: float
    gases: Gases | None = None
    """None when the row states no reaction, and so means the adsorbate's reference reaction."""
    setup: str | None = None
    reason: str | None = None
    """Why the row is set aside."""
    bounds_minimum: bool = False
    """Set aside for its odd site alone: still a true energy of this adsorbate on this surface."""


@dataclass
class Energies:
    """Adsorption energies by column: making a record of each would take a third of a large table's time."""

    lines: list[int] = field(default_factory=list)
    places: Coded[Located] = field(default_factory=Coded)
    meanings: Coded[Meaning] = field(default_factory=Coded)
    values_ev: list[float] = field(default_factory=list)
    """With their meanings' signs applied."""

    def append(self, line: int, place: Located, meaning: Meaning, written_ev: float) -> None:
        self.lines.append(line)
        self.places.append(place)
        self.meanings.append(meaning)
        self.values_ev.append(meaning.sign * written_ev)

    def select(self, positions: Sequence[int]) -> "Energies":
        return Energies(
            [self.lines[i] for i in positions],
            Coded(self.places[i] for i in positions),
            Coded(self.meanings[i] for i in positions),
            [self.values_ev[i] for i in positions],
        )

    def by_line(self) -> "Energies":
        return self.select(sorted(range(len(self)), key=self.lines.__getitem__))

    def __len__(self) -> int:
        return len(self.lines)

    def __getitem__(self, position: int) -> AdsorptionEnergy:
        return _record(
            self.lines[position], self.places[position], self.meanings[position], self.values_ev[position]
        )

    def __iter__(self) -> Iterator[AdsorptionEnergy]:
        return map(_record, self.lines, self.places, self.meanings, self.values_ev)


def _record(line: int, located: Located, meaning: Meaning, value_ev: float) -> AdsorptionEnergy:
    (place, odd), (adsorbate, gases, _, reason, setup) = located, meaning
    bounds_minimum = odd is not None and reason is None and place.surface_id is not None
    return AdsorptionEnergy(line, place, adsorbate, value_ev, gases, setup, reason or odd, bounds_minimum)


class TotalEnergy(NamedTuple):
    """One DFT run: a gas, a clean slab, or a slab with an adsorbate."""

    line: int
    kind: Literal["gas", "slab", "adsorbed"]
    energy_ev: float
    atoms: Mapping[str, int]
    """Every atom in the cell, by element."""
    species: str | None
    """The gas or the adsorbate; None for a clean slab."""
    place: Place | None
    """Where the run ended. None for a gas; a clean slab has the site "" and the mask 0."""
    method: Mapping[str, object]
    """What identifies a setup, as JSON: code, functional, cutoffs, pseudopotentials."""
    conditions: Mapping[str, object]
    """What a slab shares with its clean reference, as JSON: cell, k-points, smearing, spin."""
    geometry: str | None = None
    """The final structure, as extended XYZ."""
    setup: str | None = None
    reason: str | None = None
    """Why the run is set aside: unconverged, dissociated, an odd site and so on."""
    bounds_minimum: bool = False
    start: Place | None = None
    """Where the adsorbate began, if that is known."""
    left_start: bool = False


class Moved(NamedTuple):
    """An adsorbate that did not stay on the site where it started."""

    line: int
    start: Place
    adsorbate: str
    setup: str | None = None


class DBandCenter(NamedTuple):
    """The d-band centre of a guest metal in or on a host."""

    line: int
    kind: Literal["impurity", "overlayer"]
    host: str
    guest: str
    center_ev: float
    setup: str | None = None
    is_shift: bool = False
    """The value is measured from the centre of the pure guest metal."""


class Invalid(NamedTuple):
    """A row that cannot be stored, with what it said."""

    line: int
    reason: str
    surface: str = ""
    site: str = ""
    adsorbate: str = ""


@dataclass
class Reading:
    """Everything in one file. `line` is 0 in the records of a file that has no lines."""

    source: str
    energies: Energies = field(default_factory=Energies)
    totals: list[TotalEnergy] = field(default_factory=list)
    moved: list[Moved] = field(default_factory=list)
    centers: list[DBandCenter] = field(default_factory=list)
    invalid: list[Invalid] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    """What the user should hear about the file as a whole."""
    line_word: str = "line"
    """What `line` counts, for messages: a line, a row or a reaction."""
    is_table: bool = True
    """An invalid row stops its table, but a bad DFT run does not stop its neighbours."""

    def locate(self, line: int) -> str:
        """The place in a message: "results.csv line 14"."""
        return f"{self.source} {self.line_word} {line}" if line else self.source
