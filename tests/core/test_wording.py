import re

import numpy as np
import pytest

from stationlens.core.arrays import Column
from stationlens.core.wording.labels import Label, Labels
from stationlens.core.wording.places import Places
from stationlens.core.wording.steps import effect_text, natural_step


@pytest.mark.parametrize(
    ("alias", "text", "unit"),
    [
        ("Population density (residents per km²)", "Population density", "residents per km²"),
        ("人口密度（人/km2）", "人口密度", "人/km2"),
        ("Jobs (2020)", "Jobs (2020)", ""),
        ("Jobs (within 800 m)", "Jobs (within 800 m)", ""),
        ("Retail (A) share (0–1)", "Retail (A) share", "0–1"),
    ],
)
def test_an_alias_gives_a_label_and_a_unit(alias, text, unit):
    assert Labels.from_aliases({"x": alias})["x"] == Label(text, unit)


def test_labels_survive_being_stored_and_any_field_has_one():
    labels = Labels.from_columns([Column("pop", np.ones(1), "residents", "Population")])
    assert Labels.from_aliases(labels.aliases) == {"pop": Label("Population", "residents")}
    assert labels["other"] == Label("other")


@pytest.mark.parametrize(
    ("values", "unit", "logged", "text", "start", "end"),
    [
        ([0, 1, 1, 0], "", False, "yes against no", 0, 1),
        ([500, 2000, 6000], "residents", False, "1,000 residents more", 2000, 3000),
        ([500, 2000, 6000], "residents", True, "10% more", 2000, 2200),
        ([1, 1, 1, 2, 5], "", True, "twice as many", 1, 2),
        ([0, 0, 0, 2, 5], "", True, "1 against 0", 0, 1),
        (
            [1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 2, 3],
            "",
            False,
            "1 more",
            1,
            2,
        ),
        ([2.5, 3, 6], "stops per km²", False, "1 more per km²", 3, 4),
        ([0.1, 0.3, 0.6], "0–1", False, "10 points more", 0.3, 0.4),
        ([0.1, 0.21, 0.6], "0–1", True, "twice as much", 0.21, 0.42),
    ],
)
def test_steps_are_round_and_say_what_they_are(values, unit, logged, text, start, end):
    step = natural_step(np.array(values, float), Label("x", unit), logged=logged)
    assert (step.text, step.start, step.end) == (text, pytest.approx(start), pytest.approx(end))


def test_effects_have_two_figures_and_never_round_to_losing_everyone():
    relative = [effect_text(e, relative=True) for e in (0.0423, -0.8, 1.234, -0.9991, 0.0996)]
    assert relative == ["+4.2%", "−80%", "+120%", "−99.9%", "+10%"]
    assert effect_text(-1234.0, relative=False) == "−1,200"


def network(seed, n=200):
    rng = np.random.default_rng(seed)
    km = rng.normal(0, 6, (n, 2))
    km -= np.median(km, axis=0)
    names = np.array([f"S{i}" for i in range(n)], object)
    lines = rng.choice(np.array(["Red", "Blue", "Red;Green", "4"], object), n)
    return rng, km, Places(km / [111.32, 110.57], names, lines)


def holds(text, km, places):
    """Which stations a phrase covers, worked out from its words alone."""
    reach = np.hypot(*km.T)
    if found := re.search(r"on (?:the (\w+) line|line (\w+))", text):
        return np.array([(found[1] or found[2]) in each.split(";") for each in places.lines])
    if found := re.search(r"within ([\d.]+) km of S(\d+)", text):
        return np.hypot(*(km - km[int(found[2])]).T) <= float(found[1])
    if found := re.search(r"within ([\d.]+) km", text):
        return reach <= float(found[1])
    if found := re.search(r"over ([\d.]+) km", text):
        return reach > float(found[1])
    if found := re.search(r"([\d.]+) to ([\d.]+) km", text):
        return (reach > float(found[1])) & (reach <= float(found[2]))
    east, north = ("east" in text) - ("west" in text), ("north" in text) - ("south" in text)
    return km @ [east, north] >= 0.707 * reach * np.hypot(east, north)


@pytest.mark.parametrize("seed", range(5))
def test_a_place_is_named_only_when_most_of_the_stations_are_there(seed):
    rng, km, places = network(seed)
    reach, noise = np.hypot(*km.T), rng.random(len(km)) < 0.03
    planted = {
        "on the Blue line": places.lines == "Blue",
        "within 5 km of the middle": reach < 5,
        "over 10 km": reach > 10,
        "km of S": np.hypot(*(km - [5, 0]).T) < 3.5,
        "in the north-west": (km[:, 0] < 0) & (km[:, 1] > 0),
    }
    for words, chosen in planted.items():
        assert words in places.where(chosen)
        text = places.where(chosen ^ noise)
        assert "no one part" in text or holds(text, km, places)[chosen ^ noise].mean() > 0.69
    assert places.where(rng.random(len(km)) < 0.4) == "in no one part of the network"


def test_a_gradient_is_stated_only_where_values_follow_the_distance():
    _, km, places = network(0)
    reach = np.hypot(*km.T)
    found = places.gradient(10 - reach)
    assert found.inner == pytest.approx((10 - reach)[reach <= found.inner_km].mean(), rel=0.02)
    assert found.outer == pytest.approx((10 - reach)[reach > found.outer_km].mean(), abs=0.1)
    assert places.gradient(km[:, 0]) is None
