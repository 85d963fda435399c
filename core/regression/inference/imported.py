"""Reading local coefficients back from a result table: ours, the MGWR program's or GWR4's."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy import special

from ...arrays import Floats
from ...errors import InputError
from ...i18n import tr

SHAPEFILE_NAME = 10
"""Bytes in a shapefile's field name."""


@dataclass(frozen=True, kw_only=True)
class ImportedTerm:
    """One value per row of the table, NaN where it has none."""

    name: str
    """In a shapefile, as much of it as the fields kept."""
    field: str
    """The coefficient's field, as the table spells it."""
    coefficients: Floats
    t: Floats
    p: Floats
    """As stored, or else two-sided on n − 1 degrees of freedom."""


def imported_terms(fields: Sequence[str], read: Callable[[str], Floats]) -> list[ImportedTerm]:
    """Every ``beta_<v>`` or ``est_<v>`` field that has a ``t_<v>`` or ``se_<v>``, in order.

    A shapefile cuts these names at different letters, and numbers those that then clash. So where
    a name may be cut, fields belong together only if coefficient = t × standard error in them.
    """
    table = _Fields(fields, read)
    found = [table.term(name, field) for name, field in table.starting("beta_", "est_")]
    terms = [term for term in found if term is not None]
    if not terms:
        raise InputError(
            tr(
                "This table has no local coefficients: no field beta_<variable> or est_<variable> "
                "with a t_<variable> or se_<variable>. Choose the output of GWR or MGWR, or a "
                "result table of the MGWR program or GWR4."
            )
        )
    return terms


class _Fields:
    def __init__(self, fields: Sequence[str], read: Callable[[str], Floats]) -> None:
        self.fields, self.read = fields, cache(read)
        self.is_short = all(len(field.encode()) <= SHAPEFILE_NAME for field in fields)

    def starting(self, *prefixes: str) -> list[tuple[str, str]]:
        """(the rest of the name, the field) for each field with one of the prefixes."""
        return [
            (field.strip()[len(prefix) :], field)
            for field in self.fields
            for prefix in prefixes
            if field.strip().casefold().startswith(prefix)
        ]

    def named(self, prefix: str, name: str) -> Floats | None:
        fields = [f for rest, f in self.starting(prefix) if rest.casefold() == name.casefold()]
        return self.read(fields[0]) if fields else None

    def term(self, name: str, field: str) -> ImportedTerm | None:
        # A cut inside a Chinese character leaves a name up to two bytes short of the limit.
        shortest_cut = SHAPEFILE_NAME - (0 if field.isascii() else 2)
        may_be_cut = self.is_short and len(field.encode()) >= shortest_cut
        if may_be_cut and self._alike("se_", field) and self._alike("t_", field):
            name = self._name_by_values(field)
        elif may_be_cut and (self._alike("se_", field) or self._alike("t_", field)):
            self._require_whole(name, field)
        t = self.named("t_", name)
        if t is None:
            if (errors := self.named("se_", name)) is None:
                return None
            t = self.read(field) / np.where(errors > 0, errors, np.nan)
        coefficients = self.read(field)
        p = self.named("p_", name)
        if p is None or not _falls_as_t_rises(p, t):
            p = 2 * special.stdtr(np.isfinite(coefficients).sum() - 1, -np.abs(t))
        return ImportedTerm(name=name, field=field, coefficients=coefficients, t=t, p=p)

    def _name_by_values(self, field: str) -> str:
        coefficients = self.read(field)
        matches = {
            name
            for name, t in self._alike("t_", field)
            for _, errors in self._alike("se_", field)
            if _is_product(coefficients, self.read(t), self.read(errors))
        }
        if len(matches) != 1:
            raise _unclear(field)
        return matches.pop()

    def _require_whole(self, name: str, field: str) -> None:
        """With no product to check, a name is trusted only if no other field continues it."""
        rests = [rest.casefold() for rest, _ in self.starting("t_", "se_")]
        if [rest for rest in rests if rest.startswith(name.casefold())] != [name.casefold()]:
            raise _unclear(field)

    def _alike(self, prefix: str, field: str) -> list[tuple[str, str]]:
        """Those of a prefix whose variable starts with the same letter: others may hold text."""
        letter = field.partition("_")[2][:1].casefold()
        return [pair for pair in self.starting(prefix) if pair[0].casefold().startswith(letter)]


def _unclear(field: str) -> InputError:
    return InputError(
        tr(
            "The field names are cut to 10 letters, and it is not clear which t-values belong to "
            "“{field}”. Use the result as a GeoPackage or CSV file instead.",
            field=field,
        )
    )


def _is_product(coefficients: Floats, t: Floats, errors: Floats) -> bool:
    """Whether coefficient = t × error, up to the six decimals that GWR4 writes."""
    known = np.isfinite(coefficients * t * errors)
    slack = 1e-6 * (1 + np.abs(t) + np.abs(errors) + np.abs(coefficients))
    return bool(known.any() and (np.abs(coefficients - t * errors) <= slack)[known].all())


def _falls_as_t_rises(p: Floats, t: Floats) -> bool:
    """Whether a field really holds the p of these t-values, and not, say, a share called p_…."""
    known = np.isfinite(t)
    ordered = p[known][np.lexsort((-p[known], np.abs(t[known])))]
    return bool((np.diff(ordered) <= 1e-9).all() and ((ordered >= 0) & (ordered <= 1)).all())
