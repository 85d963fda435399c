"""What a forecast could not see, had to guess, or has no experience of."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...arrays import Bools, Floats, Texts
from ...i18n import listing, tr
from ...network.service import LINE_REACH
from ...space.places import tree_of
from ...wording.labels import Labels
from .effects import Shift
from .land_use import Reach, thing_label, things_seen
from .network import Future
from .openings import WALKABLE
from .plan import SAME_STATION, Plan


@dataclass(frozen=True)
class Doubts:
    future: Future
    plan: Plan
    shifts: Sequence[tuple[Reach | None, Shift]]
    """That of the lines has no reach."""
    planned_outside: Sequence[Sequence[str]]
    is_count: bool
    labels: Labels

    def _named(self, what: str) -> str:
        return tr("location") if what == "location" else thing_label(what, self.labels).in_sentence

    @cached_property
    def _hidden(self) -> dict[str, Bools]:
        """By change: the stations beside it on which its effect cannot be told."""
        future, lines = self.future, self.plan.lines
        hidden = {
            reach.what: reach.stations & ~shift.moves
            for reach, shift in self.shifts
            if reach and ((reach.stations & ~shift.moves).any() or not shift.moves.any())
        }
        if lines is not None and not self.shifts[0][1].moves.any():
            hidden[tr("the new lines")] = self._within(LINE_REACH, lines.xyz) & future.was_open
        if not self.is_count and (changed := future.was_open != future.is_open).any():
            rivals = self._within(2 * WALKABLE, future.xyz[changed]) & future.was_open
            hidden[tr("competition between stations")] = rivals
        return hidden

    def _within(self, metres: float, places: Floats) -> Bools:
        near, is_open = np.zeros(len(self.future.names), bool), self.future.is_open
        if len(places):
            near[is_open] = tree_of(places).query(self.future.xyz[is_open])[0] <= metres
        return near

    @property
    def unseen(self) -> Bools:
        nowhere = np.zeros(len(self.future.names), bool)
        return np.asarray(np.any([nowhere, *self._hidden.values()], axis=0))

    @property
    def sees_nothing(self) -> bool:
        """Whether the plan has only changes to which the model is blind."""
        opens = self.plan.planned is not None or len(self.plan.closed) > 0
        return bool(self.shifts) and not (opens or any(s.moves.any() for _, s in self.shifts))

    @cached_property
    def outside(self) -> Texts:
        causes: list[list[str]] = [[] for _ in self.future.names]
        rows = np.flatnonzero(self.future.is_planned)
        for row, own in zip(rows, self.planned_outside, strict=True):
            causes[row] += own
        for _, shift in self.shifts:
            design = shift.design
            for row, term in np.argwhere(shift.outside):
                causes[row].append(design.encoding_of(design.terms[term]).field)
        return np.array([";".join(dict.fromkeys(each)) or None for each in causes], dtype=object)

    def notes(self, before: Floats) -> Texts:
        notes = np.full(len(before), None)
        for row in range(len(before)):
            parts = []
            if hidden := [what for what, rows in self._hidden.items() if rows[row]]:
                parts.append(tr("The model cannot see {things} here.", things=listing(hidden)))
            if guessed := [name for name, rows in self.future.guessed.items() if rows[row]]:
                parts.append(tr("Taken from its neighbours: {fields}.", fields=listing(guessed)))
            if np.isnan(before[row]) and not self.future.is_planned[row]:
                parts.append(tr("It has no count to start from."))
            notes[row] = " ".join(parts) or None
        return notes

    def cautions(self, before: Floats) -> Iterator[str]:
        future, names = self.future, self.future.names
        yield from self._blind_spots()
        if (doubled := self._doubled).any():
            yield tr(
                "These planned stations are within {metres:g} m of one of today's, and are "
                "forecast as second stations beside it: {names}. Leave out any that already exist.",
                metres=SAME_STATION,
                names=listing(names[doubled]),
            )
        if future.guessed:
            yield tr(
                "For {names}, these are taken from the three nearest stations: {fields}. A layer "
                "of planned stations can give its own.",
                fields=listing(map(self._named, future.guessed)),
                names=listing(names[np.any(list(future.guessed.values()), axis=0)]),
            )
        if (outside := self.outside.astype(bool)).any():
            causes = dict.fromkeys(";".join(self.outside[outside]).split(";"))
            yield tr(
                "These stations lie outside the experience of the model, in {fields}: {names}.",
                fields=listing(map(self._named, causes)),
                names=listing(names[outside]),
            )
        if (uncounted := np.isnan(before) & ~future.is_planned & self._near_a_change()).any():
            yield tr(
                "These stations have no count to start from, so their change is not known: "
                "{names}.",
                names=listing(names[uncounted]),
            )
        if not self.is_count and (future.is_planned | future.is_closed).any():
            yield tr(
                "The outcome is not a count of riders, so the model cannot see what an opening or "
                "a closure does to the neighbours, and there is no total."
            )

    @property
    def _doubled(self) -> Bools:
        future = self.future
        staying = future.xyz[future.was_open & future.is_open]
        return self._within(SAME_STATION, staying) & future.is_planned

    def _near_a_change(self) -> Bools:
        future = self.future
        changed = np.any([future.was_open != future.is_open, *(s.moves for _, s in self.shifts)], 0)
        return np.asarray(changed | self._within(WALKABLE, future.xyz[changed]))

    def _blind_spots(self) -> Iterator[str]:
        for reach, shift in self.shifts:
            fields = shift.design.fields
            if reach and shift.is_unclear:
                yield tr(
                    "The study does not show that more {thing} bring riders, between "
                    "neighbouring stations. The forecast assumes only that they take none away, "
                    "so go by its interval.",
                    thing=self._named(reach.what),
                )
            if reach is None or reach.what not in self._hidden:
                continue
            if set(reach.moved) & set(fields):
                yield tr(
                    "The model cannot see some of the change in “{thing}”: it lies beyond the "
                    "areas in which that is counted, or the nearest station has no value of it. "
                    "Its effect is unknown, not 0.",
                    thing=reach.what,
                )
            else:
                yield tr(
                    "The model cannot see the change in “{thing}”, as no variable of the study "
                    "counts it. Its effect is unknown, not 0. It can see {things}.",
                    thing=reach.what,
                    things=listing(things_seen(fields), 40),
                )
        if self.plan.lines is not None and not self.shifts[0][1].moves.any():
            yield tr(
                "The model cannot see what the new lines do for today's stations: the study has no "
                "feed or lines, or no variable that they change. That effect is unknown, not 0."
            )
