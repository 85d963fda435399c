"""The mode share paper's model, in both readings, written for a table's own columns."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Floats
from ..errors import InputError
from ..i18n import tr
from .findings import Wording
from .model import read_model
from .sample import Sample, prepare_sample
from .study import Study, bayesian_sem, group_rows

Reading = Literal["equation", "paths"]

_SIZES = {"share": 2, "pop": 2, "econ": 3, "pt": 2, "priv": 2, "road": 2}
_TOTALS = ("share", "econ")
"""Their indicators add up: to the share of public transport, and to GDP."""
_TO_SHARE = "{share} ~ H1*{pop} + H2*{econ} + H3*{pt} + H4*{priv} + H5*{road}"
_STRUCTURES: dict[Reading, tuple[str, ...]] = {
    "equation": (
        _TO_SHARE,
        "{pop} ~~ H12*{econ} + H8*{pt} + H10*{priv} + {road}",
        "{econ} ~~ H9*{pt} + H11*{priv} + {road}",
        "{pt} ~~ {priv} + H6*{road}",
        "{priv} ~~ H7*{road}",
    ),
    "paths": (
        _TO_SHARE,
        "{road} ~ H6*{pt} + H7*{priv}",
        "{pt} ~ H8*{pop} + H9*{econ}",
        "{priv} ~ H10*{pop} + H11*{econ}",
        "{pop} ~~ H12*{econ}",
    ),
}
HYPOTHESES = tuple(f"H{number}" for number in range(1, 13))


@dataclass(frozen=True)
class Template:
    text: str
    """In lavaan's syntax, with each hypothesis as its parameter's label."""
    fields: dict[str, str]
    """The field behind each observed variable."""
    wording: Wording


def mode_share_study(
    table: Mapping[str, Floats],
    fields: Sequence[str],
    reading: Reading,
    *,
    groups: Sequence[str | None] | None = None,
    time: ArrayLike | None = None,
    difference: bool = False,
    **options: Any,
) -> tuple[Study, Template]:
    """Fit the model to each group. `options` are those of `bayesian_sem`."""
    template = mode_share_model(fields, reading)
    columns = {name: table[field] for name, field in template.fields.items()}
    samples = []
    for rows in group_rows(groups, len(table[fields[0]])).values():
        # The fit below reports a group that cannot be used.
        with suppress(InputError):
            times = None if time is None else np.asarray(time, dtype=float)[rows]
            own = {name: values[rows] for name, values in columns.items()}
            samples.append(prepare_sample(own, list(own), time=times, difference=difference))
    template = mode_share_model(fields, reading, samples)
    study = bayesian_sem(
        columns, read_model(template.text), groups=groups, time=time, difference=difference,
        **options,
    )  # fmt: skip
    return study, template


def mode_share_model(
    fields: Sequence[str], reading: Reading, samples: Sequence[Sample] = ()
) -> Template:
    """`fields` are the 13 indicators, in the order of the paper's Table 1.

    "equation" is its equation 8: five correlated causes of the share, with H6–H12 as their
    covariances. "paths" is its text, which reads H6–H11 as paths.

    A latent variable rises with its first indicator. Where that falls as its total rises, as the
    bus share can, the one that rises with the total in most of the `samples` goes first.
    """
    names = [" ".join(field.replace("`", "'").split()) for field in fields]
    if len(names) != sum(_SIZES.values()):
        raise InputError(tr("The mode share model needs exactly 13 indicators."))
    for name in names:
        if names.count(name) > 1:
            raise InputError(
                tr("“{field}” is chosen twice. Each indicator needs its own field.", field=name)
            )
    latent = {key: _unused(key, names) for key in _SIZES}
    remaining = iter(names)
    indicators = {key: list(islice(remaining, size)) for key, size in _SIZES.items()}
    for key in _TOTALS if samples else ():
        agreeing = np.sum([sample.with_total(indicators[key]) > 0 for sample in samples], axis=0)
        indicators[key].insert(0, indicators[key].pop(int(agreeing.argmax())))
    lines = [f"{latent[key]} =~ " + " + ".join(map(_quoted, indicators[key])) for key in _SIZES]
    lines += [line.format(**latent) for line in _STRUCTURES[reading]]
    titles = (
        tr("Mode share"), tr("Population"), tr("Economy"), tr("Public transport"),
        tr("Private transport"), tr("Road speed"),
    )  # fmt: skip
    return Template(
        "\n".join(lines),
        dict(zip(names, fields, strict=True)),
        Wording(
            dict(zip(latent.values(), titles, strict=True)),
            HYPOTHESES,
            [latent[key] for key in _TOTALS],
        ),
    )


def _quoted(name: str) -> str:
    return name if name.isidentifier() and name.isascii() else f"`{name}`"


def _unused(name: str, taken: Sequence[str]) -> str:
    return _unused(name + "_", taken) if name in taken else name
