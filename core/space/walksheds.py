"""Station units drawn by walking distance along a street network."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import shapely

from ..arrays import Bools, Floats, Geometries, Ints
from ..errors import InputError
from ..i18n import tr
from ..progress import SILENT, Progress
from .barriers import Barriers
from .boundary import parts_within, within_boundary
from .clipping import AROUND, Clipping
from .entrances import AccessPoints
from .given import given_shapes
from .graph import Graph
from .ground import Plane, dot, geocentric
from .network import Junctions, Network
from .paths import Paths
from .places import distinct_places, regions
from .segments import nearest_fraction
from .shapes import near_meridian, repaired
from .streets import Streets
from .units import Stations, Units
from .walk import Outing, Rules, outings, outlines, without_small_holes

MAX_DISTANCE = 10_000.0
ENTRANCE_REACH = 2000.0
"""Metres from its station beyond which an entrance is taken for a mistake."""
MAX_GRID_NODES = 200_000_000
MAX_SEGMENTS = 10_000_000
MAX_STREET_KM = 1_000_000
MOST_UNMAPPED = 0.1
"""The share of the circle of the walking distance that may lie beyond a cut in the streets.

On a regular grid, a walkshed then lacks up to 5% of its area.
"""


def walksheds(
    stations: Stations,
    streets: Streets,
    *,
    distance: float = 800,
    access: AccessPoints | None = None,
    exclusive: bool = False,
    barriers: Geometries | None = None,
    boundary: Geometries | None = None,
    off_street: float = 100,
    max_snap: float = 200,
    junctions: Junctions = "automatic",
    progress: Progress = SILENT,
) -> Units:
    """The land within `distance` metres' walk of each station's entrances, or of its own point.

    Land counts up to `off_street` metres from a street. An entrance joins the streets
    within `max_snap`. With `exclusive`, land goes to the station that is the shortest walk away.
    `barriers` are lines or polygons that only a street can cross; polygons are left out too.
    So is land outside the `boundary` polygons. A station gets no walkshed where the streets were
    cut short of land that would count.
    """
    if not 50 <= distance <= MAX_DISTANCE:
        raise InputError(
            tr("The walking distance must be from 50 to {most:,.0f} metres.", most=MAX_DISTANCE)
        )
    rules = Rules(distance, exclusive, min(off_street, distance), max_snap, junctions)
    places, place_of = distinct_places(stations, progress)
    entrances, owners = _entrances(stations, places, place_of, access, progress)
    if exclusive:
        _check_grids(places, entrances, owners, rules)
    obstacles = (
        streets.barriers
        if barriers is None
        else np.concatenate([streets.barriers, given_shapes(barriers)])
    )
    planes, region = regions(places, 2 * (rules.reach + ENTRANCE_REACH))
    # The last entry is for the rows that have no place.
    shapes, unmapped = np.full((2, len(places) + 1), None)
    cut_off = np.zeros(len(places) + 1, bool)
    for (label, plane), part in progress.over(list(enumerate(planes))):
        here = region[owners] == label
        points = plane.to_metres(entrances[here])
        flat = _on_plane(streets.walkable, plane, np.hypot(*points.T).max() + rules.reach + 20_000)
        centres = plane.to_metres(places[region == label])
        ways_in = points, owners[here]
        for place, *found in _walked(
            streets, flat, plane, ways_in, centres, obstacles, rules, part
        ):
            shapes[place], unmapped[place], cut_off[place] = found
        for drawn in (shapes, unmapped):
            own = np.flatnonzero(region == label)
            drawn[own] = shapely.transform(drawn[own], plane.to_lonlat)
    units, lacking = (
        Units(repaired(near_meridian(drawn[place_of], stations.lonlat[:, 0]))[0], stations)
        for drawn in (shapes, unmapped)
    )
    _report(stations, units.drawn, cut_off[place_of], rules, progress)
    if boundary is not None:
        lacking = Units(parts_within(lacking, boundary, progress.quiet()), stations)
    units = _without_short(units, lacking, distance, progress)
    return units if boundary is None else within_boundary(units, boundary, progress.part(1, 1))


def _walked(
    streets: Streets,
    flat: Paths,
    plane: Plane,
    ways_in: tuple[Floats, Ints],
    centres: Floats,
    obstacles: Geometries,
    rules: Rules,
    progress: Progress,
) -> Iterator[tuple[int, shapely.Geometry | None, shapely.Geometry | None, bool]]:
    """For each place of one region: its walkshed, the land within a straight line of the distance
    that the streets were cut short of, and whether it is off the network's main piece."""
    points, owners = ways_in
    network = Network.of(
        flat,
        streets.levels[flat.rows],
        rules.junctions,
        vertices_join=streets.vertices_join,
        progress=progress,
    )
    progress.step(0.1)
    if not (near := network.near(points, rules.reach)).any():
        return
    whole = network.with_gaps_closed(near)
    near = np.append(near, np.ones(len(whole.edges) - len(near), bool))
    graph, barriers = Graph(whole, near), Barriers(obstacles, plane)
    dead_ends = whole.nodes[whole.degrees == 1]
    clipping = Clipping(flat, streets.walkable.points, dead_ends, plane, centres, rules.distance)
    middles = np.column_stack([np.bincount(owners, axis) for axis in points.T])
    middles /= np.bincount(owners).clip(min=1)[:, None]
    doubtful = clipping.may_cut(middles, graph.index)
    walks = outings(
        graph, points, owners, barriers, rules, progress.part(0.2, 0.8 if rules.exclusive else 1)
    )
    drawn: Iterator[tuple[Outing, shapely.Geometry | None]]
    if rules.exclusive:
        found = list(walks)
        drawn = iter(zip(found, outlines(found, progress.part(0.8, 1)), strict=True))
    else:
        drawn = ((outing, without_small_holes(outing.reach.outline([]))) for outing in walks)
    for outing, outline in drawn:
        progress.check()
        shape, beyond, middle = outline, None, middles[outing.place]
        if shape is not None and barriers.touch(shape):
            shape = barriers.cut(shape, outing.ways)
        if shape is not None and doubtful[outing.place]:
            around = graph.index.within(np.tile(middle, (1, 2)), rules.distance + AROUND)[1]
            circle = shapely.Point(middle).buffer(rules.distance)
            beyond = clipping.beyond(circle, graph.nodes[around])
            # Only what the walk runs into. One that ends at a barrier does not touch the far side.
            beyond = None if beyond is None else barriers.cut(beyond, shape.buffer(-1))
        yield outing.place, shape, beyond, outing.is_cut_off


def _check_grids(places: Floats, entrances: Floats, owners: Ints, rules: Rules) -> None:
    """Splitting keeps the grid around every station at once."""
    spread = np.zeros(len(places))
    apart = np.linalg.norm(geocentric(entrances) - geocentric(places[owners]), axis=1)
    np.maximum.at(spread, owners, apart)
    if ((2 * (rules.distance + spread) / rules.cell) ** 2).sum() > MAX_GRID_NODES:
        raise InputError(
            tr("There are too many stations to split at once. Run one region at a time.")
        )


def _entrances(
    stations: Stations,
    places: Floats,
    place_of: Ints,
    access: AccessPoints | None,
    progress: Progress,
) -> tuple[Floats, Ints]:
    """Every way in, and the place that it leads to."""
    if access is None:
        return places, np.arange(len(places))
    owners = place_of[access.station]
    apart = np.linalg.norm(geocentric(access.lonlat) - geocentric(places[owners]), axis=1)
    near = apart <= ENTRANCE_REACH
    if not near.all():
        message = tr(
            "Left out entrances that lie over {metres:,.0f} m from these stations: {names}.",
            metres=ENTRANCE_REACH,
            names=stations.listing(np.isin(place_of, owners[~near])),
        )
        progress.warn(message)
    bare = np.setdiff1d(np.arange(len(places)), owners[near])
    return np.concatenate([access.lonlat[near], places[bare]]), np.r_[owners[near], bare]


def _on_plane(streets: Paths, plane: Plane, radius: float) -> Paths:
    """The segments that come within a radius of the plane's origin, in metres."""
    points = plane.east_north_up(streets.points)
    start, end = points.take(streets.start, axis=0), points.take(streets.end, axis=0)
    lengths = np.sqrt(dot(step := end - start, step))
    keep = (dot(points, points) <= radius**2)[streets.start]
    far = np.flatnonzero(~keep)
    closest = start[far] + step[far] * nearest_fraction(np.zeros(3), start[far], end[far])[:, None]
    keep[far] = dot(closest, closest) <= radius**2
    # A vertex far beyond the region is a slip, such as one at 0°, 0°.
    keep &= lengths < 2e5
    if keep.sum() > MAX_SEGMENTS or lengths[keep].sum() > 1000 * MAX_STREET_KM:
        raise InputError(
            tr(
                "The streets around the stations have {count:,} segments and are {km:,.0f} km "
                "long (the limits are {most:,} and {most_km:,}). Run one region at a time.",
                count=keep.sum(),
                km=lengths[keep].sum() / 1000,
                most=MAX_SEGMENTS,
                most_km=MAX_STREET_KM,
            )
        )
    return replace(streets[keep], points=np.ascontiguousarray(points[:, :2]))


def _without_short(units: Units, unmapped: Units, distance: float, progress: Progress) -> Units:
    short = unmapped.area_km2 > MOST_UNMAPPED * np.pi * (distance / 1000) ** 2
    if not short.any():
        return units
    message = tr(
        "The street layer was cut short of the walk from {count} stations, so they get no "
        "walkshed: {names}. Use streets that reach {metres:,.0f} m past them. If the land or the "
        "study ends there, give it as the boundary.",
        count=short.sum(),
        names=units.stations.listing(short),
        metres=distance,
    )
    if not (units.drawn & ~short).any():
        raise InputError(message)
    progress.warn(message)
    shapes = units.shapes.copy()
    shapes[short] = None
    return Units(shapes, units.stations)


def _report(
    stations: Stations, drawn: Bools, cut_off: Bools, rules: Rules, progress: Progress
) -> None:
    if not drawn.any():
        raise InputError(
            tr(
                "No station is within {metres:g} m of a street. Check that the network is for the "
                "same city, and that the CRS and datum of both layers are right.",
                metres=rules.max_snap,
            )
        )
    if (stranded := stations.placed & ~drawn).any():
        message = tr(
            "{count} stations are over {metres:g} m from any street that can be walked, and get no "
            "walkshed: {names}.",
            count=stranded.sum(),
            metres=rules.max_snap,
            names=stations.listing(stranded),
        )
        progress.warn(message)
    if cut_off.any():
        message = tr(
            "The street network is in pieces. {count} stations are on streets that do not connect "
            "to the main piece, so their walksheds may be too small: {names}.",
            count=cut_off.sum(),
            names=stations.listing(cut_off),
        )
        progress.warn(message)
