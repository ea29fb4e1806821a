"""From the records of a file to the rows of the ledger."""

import json
from collections.abc import Mapping, Sequence

from screening.catalog.adsorbates import Gases, composition, usual_gases
from screening.catalog.reactions import equation_of
from screening.formats.records import DBandCenter, Energies, Meaning, Moved, Place, Reading, TotalEnergy
from screening.store.rows import Row, Rows, Subject, Where

# Published energies span -5 to 8 eV. Beyond these limits lie total energies, other units and failed runs.
LOWEST_EV = -10.0
HIGHEST_PER_ATOM_EV = 12.0
IMPLAUSIBLE = "implausible:"


def implausible(adsorbate: str, energy_ev: float) -> str | None:
    """Why this cannot be an adsorption energy, if it cannot."""
    heavy_atoms = sum(count for element, count in composition(adsorbate).items() if element != "H")
    if LOWEST_EV <= energy_ev <= HIGHEST_PER_ATOM_EV * max(heavy_atoms, 1):
        return None
    return f"{IMPLAUSIBLE} {energy_ev:.6g} eV is no adsorption energy; check the unit and the references"


def wrong_unit(rows: Rows) -> str | None:
    """Where many energies are impossible, the rest likely share their unit and only happen to be small."""
    is_wild = [(subject.reason or "").startswith(IMPLAUSIBLE) for subject in rows.subjects.distinct]
    wild = sum(map(is_wild.__getitem__, rows.subjects.codes)) if any(is_wild) else 0
    if 3 <= wild < len(rows) <= 4 * wild:
        return f"wrong unit: {wild:,} of {len(rows):,} energies cannot be in eV, so the rest are in doubt"
    return None


class RowMaker:
    """Makes the rows of one submission, and learns the reference reactions that they use."""

    def __init__(self, binding: Mapping[str, Gases]) -> None:
        self._binding = binding
        self.reactions: dict[str, Gases] = {}
        self.notes: list[str] = []

    def add(self, rows: Rows, source: str, readings: Sequence[Reading]) -> None:
        for reading in readings:
            file = None if reading.source == source else reading.source
            first = len(rows)
            if reading.energies:
                self._add_energies(rows, reading.energies, file)
            if reading.moved:
                _add_departures(rows, first, reading.moved, file)
            for run in reading.totals:
                rows.append(self._run(run, file))
            for center in reading.centers:
                rows.append(_center(center, file))

    def _reference(self, adsorbate: str, stated: Gases | None = None) -> Gases:
        """A setup's first word on an adsorbate defines it."""
        if adsorbate not in self.reactions:
            gases = self._binding.get(adsorbate) or stated or usual_gases(adsorbate)
            self.reactions[adsorbate] = gases
            if adsorbate not in self._binding:
                origin = "" if stated else " No equation was given, so that is assumed."
                self.notes.append(
                    f"{adsorbate} is new here, measured by {equation_of(adsorbate, gases)}.{origin}"
                )
        return self.reactions[adsorbate]

    def _add_energies(self, rows: Rows, energies: Energies, file: str | None) -> None:
        """Column by column, and each distinct name once."""
        places, meanings, first = energies.places, energies.meanings, len(rows)
        are_single = meanings.converted(lambda said: said.reason is None)
        oddities = places.converted(lambda located: (located[1], located[0].surface_id is not None))
        rows.wheres.extend_by(lambda located, single: _where(located[0], single), places, are_single)
        rows.subjects.extend_by(lambda said, oddity: self._subject(said, *oddity), meanings, oddities)
        rows.files.codes += [rows.files.code(file)] * len(energies)
        rows.values_ev += energies.values_ev
        rows.lines += energies.lines
        if min(energies.values_ev) >= LOWEST_EV and max(energies.values_ev) <= HIGHEST_PER_ATOM_EV:
            return
        for position, energy_ev in enumerate(energies.values_ev, first):
            if not LOWEST_EV <= energy_ev <= HIGHEST_PER_ATOM_EV:
                _set_aside_if_implausible(rows, position, energy_ev)

    def _subject(self, said: Meaning, odd_site: str | None, is_in_catalogue: bool) -> Subject:
        reason = said.reason or odd_site
        if said.reason or not is_in_catalogue:
            return Subject("adsorption", said.adsorbate, reason)
        if self._reference(said.adsorbate, said.gases) == said.gases or said.gases is None:
            return Subject("adsorption", said.adsorbate, reason)
        return Subject("reaction", said.adsorbate, reason, detail=json.dumps({"gases": dict(said.gases)}))

    def _run(self, run: TotalEnergy, file: str | None) -> Row:
        counts = run.kind == "adsorbed" and (run.reason is None or run.bounds_minimum)
        if counts and run.species:
            self._reference(run.species)
        start_sites = (run.start.sites or None) if run.start else None
        detail = json.dumps({"atoms": run.atoms, "conditions": run.conditions}, sort_keys=True)
        left_start = run.left_start and start_sites is not None
        subject = Subject(run.kind, run.species, run.reason, start_sites, left_start, detail, run.geometry)
        return Row(
            run.energy_ev, _where(run.place, counts) if run.place else Where(), subject, run.line, file
        )


def _where(place: Place, counts: bool) -> Where:
    surface, site, surface_id, sites = place
    return Where(surface, site or None, surface_id, sites if counts and surface_id is not None else None)


def _set_aside_if_implausible(rows: Rows, position: int, energy_ev: float) -> None:
    where, subject = rows.wheres[position], rows.subjects[position]
    if where.sites is not None and (doubt := implausible(str(subject.species), energy_ev)):
        rows.wheres.codes[position] = rows.wheres.code(where._replace(sites=None))
        rows.subjects.codes[position] = rows.subjects.code(Subject("adsorption", subject.species, doubt))


def _add_departures(rows: Rows, first: int, moved: Sequence[Moved], file: str | None) -> None:
    """Note the starts that were left. A line that also has an energy, from `first` on, stays one row."""
    position_of = {
        (rows.lines[i], rows.wheres[i].surface, rows.subjects[i].species): i for i in range(first, len(rows))
    }
    for line, start, adsorbate, _ in moved:
        position = position_of.pop((line, start.surface, adsorbate), len(rows))
        if position == len(rows):
            rows.append(Row(None, _where(start, counts=False), Subject("moved", adsorbate), line, file))
        if start.sites:
            subject = rows.subjects[position]._replace(start_sites=start.sites, left_start=True)
            rows.subjects.codes[position] = rows.subjects.code(subject)


def _center(center: DBandCenter, file: str | None) -> Row:
    detail = json.dumps({"kind": center.kind, "host": center.host, "guest": center.guest})
    where = Where(f"{center.guest}/{center.host}", center.kind)
    return Row(
        center.center_ev,
        where,
        Subject("dband_shift" if center.is_shift else "dband", detail=detail),
        center.line,
        file,
    )
