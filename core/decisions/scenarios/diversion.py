"""Riders who change stations when one opens or closes.

A station's riders are spread around it by exp(−d / 500 m). Those at a spot use another station
in proportion to its riders times exp(−d / 300 m), and less often, by exp(−extra / 800 m), the
farther off it is than their own.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ...arrays import Bools, Floats, Texts
from ...network.served import CHOICE, WALK, Choice
from ...space.ground import geocentric, offset_from
from ...space.places import tree_of
from .network import Future
from .openings import INFILL, Calibration
from .result import Account

EXTRA_WALK = 800.0
MOST_LOST = 0.7
"""The share of its riders that a station may lose."""
FROM_TERMINUS = 0.6
"""The most of an extension's riders who came from the old terminus."""
SHARE_ERROR = 2.0
"""The factor, either way, within which the share of riders who change stations is known."""
_SPOTS = 200


@dataclass(frozen=True)
class Flows:
    """For each row. `drawn` and `moved` are (3, rows): the estimate, the least and the most."""

    drawn: Floats
    moved: Floats
    is_closed: Bools
    when_closed: float = 0.0
    closed_riders: float = 0.0

    @classmethod
    def none(cls, is_closed: Bools, when_closed: float) -> Flows:
        nobody = np.zeros((3, len(is_closed)))
        return cls(nobody, nobody, is_closed, when_closed)

    def applied(self, start: Floats) -> Floats:
        """``start`` is (3, rows) too."""
        return np.where(
            self.is_closed, self.when_closed, start - self.drawn[[0, 2, 1]] + self.moved
        )

    def account(self, opened: float, surroundings: float, errors: Floats) -> Account:
        """``errors`` are how far below and above it the net change may lie."""
        account = Account(
            opened=float(opened),
            drawn=-float(self.drawn[0].sum()),
            closed=-self.closed_riders,
            moved=float(self.moved[0].sum()),
            surroundings=float(surroundings),
            lower=np.nan,
            upper=np.nan,
        )
        ends = account.net + np.array([-1, 1]) * errors
        lower, upper = np.where(np.abs(ends) < 1e-9 * errors, 0.0, ends).tolist()
        return replace(account, lower=lower, upper=upper)

    def net_errors(self, planned: Floats) -> tuple[float, float]:
        """How far below and above the estimate the net new riders may lie.

        The stations of one opening err together, and their neighbours' losses follow them.
        """
        opened, drawn, moved = planned.sum(axis=1), self.drawn[0].sum(), self.moved.sum(axis=1)
        kept = 1 - drawn / opened[0] if opened[0] else 0.0
        more_drawn = min(drawn * (SHARE_ERROR - 1), opened[0] - drawn)
        below = [kept * (opened[0] - opened[1]), more_drawn, moved[0] - moved[1]]
        above = [kept * (opened[2] - opened[0]), drawn * (1 - 1 / SHARE_ERROR), moved[2] - moved[0]]
        lost = min(float(np.linalg.norm(below[:2])), opened[0] - drawn)
        return float(np.hypot(lost, below[2])), float(np.linalg.norm(above))


def flows(
    future: Future, start: Floats, kinds: Texts, was_end: Bools, calibration: Calibration
) -> Flows:
    """``start`` is (3, rows): today's counts, and the planned stations' forecasts with limits."""
    xyz, new, closed, is_open = future.xyz, future.is_planned, future.is_closed, future.is_open
    old = future.was_open
    riders = np.nan_to_num(start[0])
    drawn, moved = np.zeros((2, 3, len(new)))
    errors = np.array([1, 1 / SHARE_ERROR, SHARE_ERROR])[:, None]
    if new.any():
        shares = calibration.drawn * exchange(
            future.lonlat[new], xyz[is_open], xyz[old], riders[old]
        )
        overtaken = was_end & ~future.is_end
        beyond = beyond_termini(xyz[new], xyz[old], overtaken[old], kinds == INFILL)
        beyond *= 1 - shares.sum(axis=1, keepdims=True)
        arriving = start[:, new]
        through = np.minimum(
            FROM_TERMINUS * arriving @ beyond, errors * calibration.overtaken * riders[old]
        )
        claims = np.maximum(arriving @ shares, through)
        # The two errors are independent, so they do not reach their limits together.
        with np.errstate(divide="ignore", invalid="ignore"):
            wider = np.hypot(np.nan_to_num(np.log(claims / claims[0])), np.log(errors))
        claims = claims[0] * np.exp(np.sign(np.log(errors)) * wider.clip(max=5))
        drawn[:, old] = within_means(claims, riders[old]) * ~closed[old]
    if closed.any():
        shares = exchange(future.lonlat[closed], xyz[old], xyz[is_open], riders[is_open])
        # A planned station's forecast already has the riders that it takes over.
        shares *= ~new[is_open] * np.isfinite(start[0][is_open])
        found = np.minimum(errors * calibration.moved, 1 / shares.sum(axis=1).clip(min=1e-9))
        moved[:, is_open] = (found * riders[closed]) @ shares
    return Flows(drawn, moved, closed, 0.0, float(riders[closed].sum()))


def exchange(lonlat: Floats, rivals: Floats, others: Floats, riders: Floats) -> Floats:
    """(stations, others): the share of each station's riders for whom another is the alternative.

    ``rivals`` are earth-centred: all that run along with these stations, themselves included.
    """
    from scipy.special import gammaincinv

    # A sunflower whose density falls as exp(−d / WALK), so that every spot weighs the same.
    turn = np.arange(_SPOTS) * np.pi * (3 - 5**0.5)
    radii = WALK * gammaincinv(2, (np.arange(_SPOTS) + 0.5) / _SPOTS)
    offsets = radii[:, None] * np.column_stack([np.cos(turn), np.sin(turn)])
    spots = geocentric(offset_from(lonlat, offsets).reshape(-1, 2))
    own = np.tile(radii, len(lonlat))
    rivalry = Choice.of(spots, rivals)
    weight = (rivalry.shares[:, 0] * np.exp((rivalry.metres[:, 0] - own) / CHOICE)).clip(max=1)
    weight = weight.reshape(len(lonlat), _SPOTS)
    weight /= weight.sum(axis=1, keepdims=True)
    choice = Choice.of(spots, others)
    split = choice.shares * riders[choice.stations]
    split /= split.sum(axis=1, keepdims=True).clip(min=1e-300)
    split *= np.exp(-(choice.metres - own[:, None]).clip(min=0) / EXTRA_WALK) * weight.reshape(
        -1, 1
    )
    pair = np.repeat(np.arange(len(lonlat)), _SPOTS)[:, None] * len(others) + choice.stations
    shares = np.bincount(pair.ravel(), split.ravel(), len(lonlat) * len(others))
    return np.asarray(shares, float).reshape(len(lonlat), len(others))


def within_means(claims: Floats, riders: Floats) -> Floats:
    """Small claims are met in full, and none takes over `MOST_LOST` of a station's riders."""
    most = (MOST_LOST * riders).clip(min=1e-300)
    return np.asarray(most * np.tanh(claims / most))


def beyond_termini(planned: Floats, old: Floats, overtaken: Bools, is_infill: Bools) -> Floats:
    """(planned, old): 1 where a station carries a line on from its old end."""
    nearest = tree_of(old).query(planned)[1]
    carries = np.zeros((len(planned), len(old)))
    carries[np.arange(len(planned)), nearest] = overtaken[nearest] & ~is_infill
    return carries
