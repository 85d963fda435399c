"""The scale on which each field is modelled, decided from the training rows alone."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..arrays import Bools, Floats
from ..errors import InputError
from ..formatting import number_text
from ..i18n import listing, tr
from ..tables.categories import spelling

SKEWED = 0.5
FEWEST_IN_LEVEL = 5
MOST_LEVELS = 12
ROWS_PER_LEVEL = 10
YES, NO, OTHER = "yes", "no", "other"
_ANSWERS = {
    **dict.fromkeys(("y", "yes", "t", "true", "1", "是", "有"), YES),
    **dict.fromkeys(("n", "no", "f", "false", "0", "否", "无"), NO),
}


@dataclass(frozen=True)
class Transform:
    """A rising function of a number: x, ln(x + shift), or asinh(x / shift) for either sign."""

    kind: Literal["none", "log", "signed_log"] = "none"
    shift: float = 0.0
    knee: float = 0.0
    """Below this x + shift the logarithm goes on as its tangent, so a new row's 0 is finite."""
    floor: float = -np.inf
    ceiling: float = np.inf
    """What `back` keeps within: 0 for counts, and 1 too for rates."""

    @property
    def is_log(self) -> bool:
        return self.kind == "log"

    def forward(self, values: ArrayLike) -> Floats:
        x = np.asarray(values, dtype=float)
        if self.kind == "none":
            return x
        if self.kind == "signed_log":
            return np.asarray(np.arcsinh(x / self.shift))
        above = np.maximum(x + self.shift, self.knee or np.finfo(float).tiny)
        return np.asarray(np.log(above) + (x + self.shift - above) / (self.knee or np.inf))

    def back(self, values: ArrayLike) -> Floats:
        x = np.asarray(values, dtype=float)
        with np.errstate(over="ignore"):
            if self.kind == "log":
                x = np.exp(x) - self.shift
            elif self.kind == "signed_log":
                x = np.sinh(x) * self.shift
        return np.asarray(np.clip(x, self.floor, self.ceiling))

    def formula(self, name: str) -> str:
        shift = number_text(self.shift)
        if self.kind == "signed_log":
            return f"asinh({name} / {shift})"
        if self.kind == "log":
            return f"ln({name} + {shift})" if self.shift else f"ln({name})"
        return name


UNCHANGED = Transform()
LOGARITHM = Transform("log")


@dataclass(frozen=True)
class Encoding:
    """How one field becomes terms: a number gives one, and a category one for each level."""

    field: str
    terms: tuple[str, ...]
    """Empty for a category field with no two levels to compare."""
    transform: Transform = UNCHANGED
    reference: str | None = None
    """The level that the others are compared with; None for a number."""
    levels: tuple[str, ...] = ()
    """The level of each term."""
    rare: tuple[str, ...] = ()
    """Levels that, like any unseen one, count as `OTHER` if that is a level, else the reference."""

    def columns(self, values: ArrayLike) -> Floats:
        """(rows, terms) from values in the field's own units; NaN where a value is missing."""
        if self.reference is None:
            return self.transform.forward(values)[:, None]
        labels = self._labels(values)
        columns = np.zeros((len(labels), len(self.levels)))
        for index, level in enumerate(self.levels):
            columns[:, index] = labels == level
        if OTHER in self.levels:
            named = columns.any(axis=1) | (labels == self.reference)
            columns[~named, self.levels.index(OTHER)] = 1
        columns[labels == ""] = np.nan
        return columns

    def unseen(self, values: ArrayLike) -> Bools:
        """Which rows have a level that no training row had."""
        if self.reference is None:
            return np.zeros(np.shape(values), dtype=bool)
        return ~np.isin(self._labels(values), ["", self.reference, *self.levels, *self.rare])

    def _labels(self, values: ArrayLike) -> NDArray[np.str_]:
        labels = _spelled(values)
        if {self.reference, *self.levels} <= {YES, NO}:
            labels = [_ANSWERS.get(label, label) for label in labels]
        return np.array(labels, dtype=str)


def as_field(values: ArrayLike) -> NDArray[Any]:
    """Floats with NaN if every value is a number, and otherwise texts with None.

    Texts that differ only in case or spacing all become one of them, as it is written.
    """
    try:
        return np.asarray(values, dtype=float)
    except (TypeError, ValueError):
        labels = _spelled(values)
    try:
        return np.array([float(label or "nan") for label in labels])
    except ValueError:
        texts = np.asarray(values, dtype=object).tolist()
        pairs = sorted(set(zip(labels, map(str, texts), strict=True)), reverse=True)
        written = {label: text.strip() for label, text in pairs if label}
        return np.array([written.get(label) for label in labels], dtype=object)


def is_known(values: NDArray[Any]) -> Bools:
    """Which rows of a column from `as_field` have a value."""
    return np.asarray(values.astype(bool) if values.dtype == object else np.isfinite(values))


def outcome_transform(values: Floats) -> Transform:
    """The logarithm, if the outcome is never negative and leans to the right.

    Zeros get a shift that grows with their share, so that one closed station changes little and
    many zeros do not lie far below the rest. Predictions of such an outcome are never negative,
    and those of a rate never exceed 1.
    """
    if values.min() < 0:
        return UNCHANGED
    ceiling = 1.0 if values.max() <= 1 else np.inf
    plain = Transform(floor=0.0, ceiling=ceiling)
    if len(np.unique(values)) < 3:
        return plain
    positive, shift = values[values > 0], 0.0
    if zeros := float(np.mean(values == 0)):
        shift = min(float(np.median(positive)) / 10, float(np.quantile(positive, zeros)))
        shift = max(shift, float(_is_whole(values)))
    logs = np.log(values + shift)
    # Box and Cox's (1964) comparison of the two scales, as twice the log-likelihood ratio.
    gain = 2 * len(values) * (np.log(values.std() / logs.std()) - logs.mean())
    if _skewness(values) < SKEWED and gain < 4:
        return plain
    return Transform("log", shift, (float(values.min()) + shift) / 2, 0.0, ceiling)


def variable_transform(values: Floats) -> Transform:
    """A logarithm, if the variable is skewed and that makes it less so.

    The shift lifts the smallest value to a tenth of the median positive one, and a count's 0 to 1.
    """
    if len(np.unique(values)) < 3:
        return UNCHANGED
    skewness, least = _skewness(values), float(values.min())
    typical = float(np.median(np.abs(values[values != 0])))
    if least < 0:
        skewness, transform = abs(skewness) / 2, Transform("signed_log", typical)
    else:
        shift = max(typical / 10 - least, float(least == 0 and _is_whole(values)))
        transform = Transform("log", shift, (least + shift) / 2)
    if skewness >= SKEWED and abs(_skewness(transform.forward(values))) < abs(_skewness(values)):
        return transform
    return UNCHANGED


def encodings(fields: Mapping[str, NDArray[Any]], *, automatic: bool) -> tuple[Encoding, ...]:
    """Decide for each complete column from `as_field`. Categories are encoded in any case."""
    taken = {name.casefold() for name in fields}
    return tuple(
        _categories(name, values, taken)
        if values.dtype == object
        else Encoding(name, (name,), variable_transform(values) if automatic else UNCHANGED)
        for name, values in fields.items()
    )


def better_fitting(
    encoded: tuple[Encoding, ...], fields: Mapping[str, NDArray[Any]], outcome: Floats
) -> tuple[Encoding, ...]:
    """These, or the same without logarithms if least squares fits better so.

    An outcome that is not skewed itself may well follow skewed variables as they are.
    """

    def unexplained(each: tuple[Encoding, ...]) -> float:
        x = np.column_stack([np.zeros(len(outcome)), *(e.columns(fields[e.field]) for e in each)])
        x, y = (x - x.mean(axis=0)) / (x.std(axis=0) + 1e-300), outcome - outcome.mean()
        return float(np.sum((y - x @ np.linalg.lstsq(x, y, rcond=1e-8)[0]) ** 2))

    plain = tuple(replace(each, transform=UNCHANGED) for each in encoded)
    return encoded if plain == encoded else min(plain, encoded, key=unexplained)


def require_terms(encoded: Sequence[Encoding]) -> None:
    """Refuse a field of names or ids, or of one text, which gives a model nothing to compare."""
    for encoding in encoded:
        if not encoding.terms:
            raise InputError(
                tr(
                    "“{field}” holds text, such as {values}, but no two kinds with {count} or more "
                    "stations each. Leave it out, or use a field of numbers or of a few kinds.",
                    field=encoding.field,
                    values=listing([encoding.reference, *encoding.rare][:3]),
                    count=FEWEST_IN_LEVEL,
                )
            )


def transform_notes(outcome: str, transform: Transform, encoded: Sequence[Encoding]) -> list[str]:
    """Sentences for the log and the report that say what was done; none if nothing was."""
    notes = []
    if transform.is_log:
        notes.append(
            tr(
                "The outcome is modelled as {formula}, so effects are percentages and predictions "
                "are medians.",
                formula=transform.formula(outcome),
            )
        )
    if logged := [e.transform.formula(e.field) for e in encoded if e.transform.kind != "none"]:
        notes.append(
            tr("Skewed variables are modelled as {formulas}.", formulas=listing(logged, 100))
        )
    for encoding in encoded:
        if not encoding.levels:
            continue
        note = tr(
            "“{field}” is a category: {levels} compared with {reference}.",
            field=encoding.field,
            levels=listing(encoding.levels, MOST_LEVELS),
            reference=encoding.reference,
        )
        if encoding.rare:
            note += " " + tr(
                "Its rarest kinds count as {level}: {kinds}.",
                level=OTHER if OTHER in encoding.levels else encoding.reference,
                kinds=listing(encoding.rare),
            )
        notes.append(note)
    return notes


def _categories(field: str, values: NDArray[Any], taken: set[str]) -> Encoding:
    """Compare with the commonest level. Ties go by spelling, so row order does not matter."""
    counts = Counter(_spelled(values))
    if {_ANSWERS.get(label) for label in counts} == {YES, NO}:
        return Encoding(field, (field,), reference=NO, levels=(YES,))
    reference, *others = sorted(counts, key=lambda label: (-counts[label], label))
    levels = others
    if len(others) > 1:
        most = min(MOST_LEVELS, max(len(values) // ROWS_PER_LEVEL, 3)) - 2
        common = [label for label in others if counts[label] >= FEWEST_IN_LEVEL]
        levels = common if common == others and len(others) <= most + 1 else common[:most]
    rare = [label for label in others if label not in levels]
    pooled = sum(counts[label] for label in rare)
    if min(pooled, counts[reference]) >= FEWEST_IN_LEVEL and OTHER not in (reference, *levels):
        levels = [*levels, OTHER]
    terms = []
    for level in levels:
        term = field + "_" + re.sub(r"\W+", "_", level).strip("_")
        while term.casefold() in taken:
            term += "_"
        taken.add(term.casefold())
        terms.append(term)
    return Encoding(field, tuple(terms), UNCHANGED, reference, tuple(levels), tuple(rare))


def _spelled(values: ArrayLike) -> list[str]:
    """One spelling for each level, and "" for no value, which pandas writes as <NA>."""
    items = np.asarray(values, dtype=object).tolist()
    spelled = {item: "" if str(item) == "<NA>" else spelling(item) for item in set(items)}
    return [spelled[item] for item in items]


def _skewness(values: Floats) -> float:
    z = (values - values.mean()) / values.std()
    return float(np.mean(z**2 * z))


def _is_whole(values: Floats) -> bool:
    return bool((values == np.round(values)).all())
