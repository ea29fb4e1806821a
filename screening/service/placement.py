"""Which setup each record belongs to."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import count

from screening.errors import ScreeningError
from screening.formats.records import Invalid, Reading, TotalEnergy
from screening.service.conventions import SETTINGS, Method, difference, merged, pseudopotentials
from screening.store.setups import DEFAULT, EXAMPLE

MOST_SETUPS = 100
_RECORDS = ("totals", "moved", "centers")


def by_setup(
    readings: Sequence[Reading], chosen: str | None, existing: Mapping[str, Method]
) -> dict[str, list[Reading]]:
    """Split the readings of one file or folder. `existing` has every setup, with its method.

    A run that contradicts the method of the setup that it is meant for becomes invalid, in place.
    """
    methods = dict(existing)
    _place_runs(readings, chosen, methods)
    stated = {name for reading in readings for name in _stated_setups(reading)}
    spelling = {name.lower(): name for name in (*sorted(filter(None, stated)), *existing)}
    named = {name: spelling[name.lower()] for name in stated if name}
    if chosen:
        _refuse_several(sorted(set(named.values())))
        target = dict.fromkeys(stated, _spelled(chosen, existing))
    else:
        target = {name: named[name] if name else _default([*existing, *named.values()]) for name in stated}
    if len(target) > MOST_SETUPS:
        raise ScreeningError(
            f"It names {len(target):,} setups, and the limit is {MOST_SETUPS}. Is the right column used?"
        )

    parts = defaultdict(list)
    for reading in readings:
        for name, part in _split(reading, target):
            parts[name].append(part)
    return dict(parts)


def _stated_setups(reading: Reading) -> set[str | None]:
    of_energies = {said.setup for said in reading.energies.meanings.distinct}
    return of_energies | {record.setup for kind in _RECORDS for record in getattr(reading, kind)}


def _split(reading: Reading, target: Mapping[str | None, str]) -> Iterator[tuple[str, Reading]]:
    """A part for each setup, in one pass however many there are."""
    names = sorted({target[stated] for stated in _stated_setups(reading)})
    if len(names) == 1:
        yield names[0], reading
        return
    positions: dict[str, list[int]] = {name: [] for name in names}
    for position, said in enumerate(reading.energies.meanings):
        positions[target[said.setup]].append(position)
    parts = {name: Reading(reading.source, reading.energies.select(positions[name])) for name in names}
    for kind in _RECORDS:
        for record in getattr(reading, kind):
            getattr(parts[target[record.setup]], kind).append(record)
    yield from parts.items()


def _refuse_several(names: Sequence[str]) -> None:
    if len(names) > 1:
        raise ScreeningError(
            f"It holds results of {len(names)} setups ({', '.join(names[:5])}), which --setup would pool. "
            "Leave out --setup, or submit them apart."
        )


def _default(names: Sequence[str]) -> str:
    if real := [name for name in dict.fromkeys(names) if name.lower() not in (DEFAULT, EXAMPLE)]:
        raise ScreeningError(
            f"Some results name no setup. Choose one of {', '.join(real)} with --setup, "
            "or a new name if they were computed in another way."
        )
    return DEFAULT


def _place_runs(readings: Sequence[Reading], chosen: str | None, methods: dict[str, Method]) -> None:
    """Write into each run the setup that its method calls for, and keep `methods` up to date."""
    runs = [(reading, run) for reading in readings for run in reading.totals]
    for reading in readings:
        reading.totals = []
    if chosen:
        _refuse_several(sorted({run.setup for _, run in runs if run.setup}))
    given = chosen and _spelled(chosen, methods)
    if given and not methods.get(given):
        # With no method to go by, only the runs themselves can show that they are of two kinds.
        methods.clear()
        given = None
    taken: set[str] = set()
    # A run with more elements says more about its setup, and draws its slab and gases after it.
    for reading, run in sorted(runs, key=lambda pair: -len(pseudopotentials(pair[1].method))):
        named = given or (run.setup and not chosen and _spelled(run.setup, methods))
        name = named or _setup_for(run.method, methods, taken)
        if name is None:
            reading.totals.append(run)
        elif differs := difference(run.method, methods.get(name, {})):
            reading.invalid.append(_stranger(run, name, differs))
        else:
            methods[name] = merged([methods.get(name, {}), run.method])
            taken.add(name)
            reading.totals.append(run._replace(setup=name))


def _spelled(name: str, methods: Mapping[str, Method]) -> str:
    return next((known for known in methods if known.lower() == name.lower()), name)


def _stranger(run: TotalEnergy, setup: str, differs: str) -> Invalid:
    surface, site = (run.place.surface, run.place.site) if run.place else ("", "")
    reason = f"The method differs from that of setup {setup} ({differs}). Submit it to another setup."
    return Invalid(run.line, reason, surface, site, run.species or "")


def _setup_for(method: Method, methods: Mapping[str, Method], taken: set[str]) -> str | None:
    """The setup that has this method, else a new name; None if the run states no method."""
    if not method.get("code"):
        return None
    closeness = {
        name: (name in taken, len(pseudopotentials(method).keys() & pseudopotentials(other).keys()))
        for name, other in methods.items()
        if all((method.get(key) or None) == other.get(key) for key in SETTINGS)
        and not difference(method, other)
    }
    if not closeness:
        return _new_name(method, methods)
    closest = [name for name in closeness if closeness[name] == max(closeness.values())]
    if len(closest) > 1:
        raise ScreeningError(f"A run fits the setups {' and '.join(closest)} alike. Choose one with --setup.")
    return closest[0]


def _new_name(method: Method, methods: Mapping[str, Method]) -> str:
    parts = [method["code"], method.get("functional"), *(method.get("cutoffs_ev") or ())[:1]]
    stem = "-".join("-".join(str(part).lower().split()) for part in parts if part)
    names = (stem if number == 1 else f"{stem}-{number}" for number in count(1))
    return next(name for name in names if _spelled(name, methods) not in methods)
