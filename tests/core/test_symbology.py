import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from stationlens.core.arrays import Column
from stationlens.core.symbology import BLUES, GREY, REDS, diverging, residual_classes, sequential

MAGNITUDES = st.floats(1e-9, 1e12) | st.integers(0, 3).map(float) | st.just(np.nan)
VALUES = st.lists(st.tuples(MAGNITUDES, st.sampled_from([-1, 1])).map(np.prod), min_size=1)


def colours(style, table):
    members = np.array([c.members(table) for c in style.classes])
    assert (members.sum(axis=0) == 1).all()
    return [style.classes[index].colour for index in members.argmax(axis=0)]


@given(VALUES)
def test_every_row_is_drawn_exactly_once(values):
    column = Column("x", np.array(values))
    for style in (sequential(column), diverging(column), residual_classes(column, "")):
        assert len(colours(style, {"x": column.values})) == len(values)


@given(VALUES)
def test_the_diverging_ramp_turns_at_zero_and_masked_rows_are_grey(values):
    beta = np.array(values)
    shown = np.where(np.arange(len(beta)) % 3, beta, np.nan)
    style = diverging(Column("sig", shown), masked_from=Column("beta", beta))
    drawn = colours(style, {"sig": shown, "beta": beta})
    for colour, estimate, value in zip(drawn, beta, shown, strict=True):
        assert (colour in REDS, colour in BLUES) == (value > 0, value <= 0)
        assert (colour == GREY) == (np.isnan(value) and not np.isnan(estimate))


@given(st.integers(0, 500), st.floats(-3, 3), st.sampled_from([0.3, 1, 3]))
def test_no_class_is_a_sliver_or_shares_its_colour(seed, middle, spread):
    values = middle + spread * np.random.default_rng(seed).standard_t(3, 200)
    classes = diverging(Column("x", values)).classes
    assert len({c.colour for c in classes}) == len(classes)
    for each in classes:
        inside = values[each.members({"x": values})]
        is_whole_side = len(inside) == ((values > 0) == (inside[0] > 0)).sum()
        assert is_whole_side or len(inside) >= 4


def test_a_gentle_gradient_shows_and_a_trifle_does_not():
    for high, shows in ((0.40, True), (0.305, False)):
        column = Column("x", np.linspace(0.30, high, 100))
        assert diverging(column).shows_pattern({"x": column.values}) == shows
