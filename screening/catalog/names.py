"""From the surface and site that a user wrote to a place in the catalogue."""

from typing import NamedTuple

from screening.catalog.formulas import tidy
from screening.catalog.site_names import SitePattern, matching_sites, name_of_sites, parse_site
from screening.catalog.sites import SITE_LABELS
from screening.catalog.surface_names import name_surface
from screening.catalog.surface_names import parse_metal as parse_metal
from screening.catalog.surface_names import parse_surface as parse_surface
from screening.catalog.surfaces import SURFACE_BY_NAME, Surface
from screening.errors import ScreeningError


class Place(NamedTuple):
    """Where a result sits. Names are canonical when the catalogue knows them, else as written."""

    surface: str
    site: str
    surface_id: int | None
    """None outside the catalogue: another metal, composition, lattice or facet."""
    sites: int
    """A mask over the surface's site labels: one site, the lowest of several, or 0 if odd."""


Located = tuple[Place, str | None]
"""A place, and why it is none of the catalogue's sites if so."""


def site_name(surface: Surface, mask: int) -> str:
    """The label of one site, or a name for several such as `fcc` or `most-stable`."""
    return name_of_sites(surface.structure, mask)


def locate(surface: str, site: str, facet: str = "", lattice: str = "") -> Located:
    """Any well-formed place. Malformed or ambiguous names raise."""
    # Nearly all rows of a large table have the catalogue's own names.
    if (known := SURFACE_BY_NAME.get(surface)) and not facet and not lattice:
        labels = SITE_LABELS[known.structure]
        if site in labels:
            return Place(surface, site, known.id, 1 << labels.index(site)), None
    name, found, reason, reversed_name = name_surface(surface, facet, lattice)
    if found is None:
        return Place(name, tidy(site), None, 0), reason
    pattern, lettered = parse_site(site, found.metal_a, found.metal_b)
    if mask := matching_sites(found.structure, pattern):
        place = Place(name, name_of_sites(found.structure, mask), found.id, mask)
    elif pattern.of_another_lattice:
        return Place(name, tidy(site), None, 0), f"{tidy(site)} is a site of another lattice."
    else:
        place, reason = Place(name, pattern.name, found.id, 0), _why_odd(found, pattern)
    if reversed_name and lettered and pattern != pattern.mirrored():
        meant = pattern._replace(
            atoms=_with_metals(pattern.atoms, found), last=_with_metals(pattern.last, found)
        )
        raise ScreeningError(
            f"In {tidy(surface)} with {tidy(site)}, A could mean either metal. "
            f"Name the metals, as in {meant.name}, or write {name}, where A = {found.metal_a}."
        )
    return place, reason


def _with_metals(letters: str, surface: Surface) -> str:
    """Letters as metals, taking A for the one that was written first in a reversed name."""
    metals = {"A": surface.metal_b, "B": surface.metal_a}
    return "_".join(metals.get(letter, letter) for letter in letters.split("_"))


def _why_odd(surface: Surface, pattern: SitePattern) -> str:
    if pattern.kind.endswith("-tilt"):
        return "A tilted site: the adsorbate is off the ideal position."
    if pattern.kind == "4fold":
        return "A four-fold site, which the ideal surface lacks."
    labels = SITE_LABELS[surface.structure]
    alike = ", ".join(label.partition("|")[2] for label in labels if label.startswith(pattern.kind))
    letters = f"A = {surface.metal_a}" + (f", B = {surface.metal_b}" if surface.structure != "A1" else "")
    return f'{surface.name} has no site "{pattern.name}". Its {pattern.kind}s are {alike} ({letters}).'
