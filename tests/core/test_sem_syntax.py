import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from stationlens.core.errors import InputError
from stationlens.core.sem.chains import Sampling
from stationlens.core.sem.model import read_model
from stationlens.core.sem.priors import Priors
from stationlens.core.sem.study import bayesian_sem, sem

TABLE = dict(
    zip("abcde", np.random.default_rng(0).normal(size=(5, 40)) + np.arange(40) % 3, strict=True)
)


def parameters(text):
    return [(p.name, p.modifiers) for p in read_model(text).parameters]


@pytest.mark.parametrize(
    "text",
    [
        "f=~a+k*b+c;d~f",
        "# a comment\r\n  f =~ a + k*b + c  ! another\r\n\r\nd ~ f;\r\n",
        "f =~ a +\n  k*b\n  + c\nd ~\nf",
        "\ufefff ＝～ a ＋ k＊b\u00a0＋ c；d ～ f",
        'f = ~ 1*`a` + label("k")*b + c\nd ~ f',
        "f =~ a\nf =~ b + k*b + c\nd ~ f",
    ],
)
def test_ways_of_typing_one_model(text):
    assert parameters(text) == parameters("f =~ a + k*b + c\nd ~ f")


def test_names_may_be_chinese_or_hold_anything_between_backticks():
    model = read_model("分担率 ~ `GDP（亿元） #1` + 2019pop + x.1")
    assert set(model.observed) == {"分担率", "GDP（亿元） #1", "2019pop", "x.1"}


@pytest.mark.parametrize(
    ("text", "place", "message"),
    [
        ("f =~ a + b\nc ~ f + + d", "line 2, character 9", "name is missing"),
        ("f = a + b", "line 1, character 3", "“=” has no meaning"),
        ("a ~ b c", "line 1, character 7", "A + or a new line"),
        ("a ~ b +", "line 1, character 8", "name is missing"),
        ("a b", "line 1, character 3", "operator is missing"),
        ("a ~ 1 + b", "line 1, character 5", "intercepts"),
        ("a ~ b:c", "line 1, character 6", "Interactions"),
        ("a ~ c(k, m)*b", "line 1, character 5", "only modifiers"),
        ("a ~ k*b\nk > 0", "line 2, character 3", "Inequality"),
        ("a ~ b\na ~ b", "line 2, character 5", "already in the model"),
        ("a =~ a + b", "line 1, character 6", "name of its own"),
        ("a ~ slope*b\nm := 2*slop", "line 2, character 8", "Did you mean “slope”"),
        ("a ~ k*b\nm := (k + 1", "line 2, character 12", "closing bracket"),
        ("a ~ k*b\nm := m + 1", "line 2, character 6", "No parameter is labelled"),
        ("a ~ prior('normal(0, 0)')*b", "line 1, character 11", "above 0"),
        ("a ~ k*b\nm := __import__('os')", "line 2, character 6", "only functions"),
        ("a ~ k*b\nm := " + "(" * 2000, "line 2, character 47", "nested too deeply"),
    ],
)
def test_an_error_shows_its_line_and_place(text, place, message):
    with pytest.raises(InputError) as error:
        read_model(text)
    assert place in str(error.value)
    assert message in str(error.value)


def test_an_error_points_into_the_line():
    with pytest.raises(InputError, match=r"\nc ~ f ▶d$"):
        read_model("f =~ a + b\nc ~ f d")


def test_a_misspelt_name_suggests_the_nearest_field_or_latent_variable():
    fields = ["Trips", "population", "jobs"]
    assert read_model("trips ~ JOBS").fields_among(fields) == {"trips": "Trips", "JOBS": "jobs"}
    with pytest.raises(InputError, match=r"character 9.*Did you mean “population”"):
        read_model("trips ~ popluation").fields_among(fields)
    with pytest.raises(InputError, match="Did you mean “size”"):
        read_model("size =~ jobs + population; trips ~ sise").fields_among(fields)


@pytest.mark.parametrize(
    ("formula", "value"),
    [("-k^2", -9), ("2^-1", 0.5), ("2^k^2", 512), ("k-1-1", 1), ("12/k/2", 2), ("k*(1+1e1)", 33)],
)
def test_formulas_have_the_precedence_of_r(formula, value):
    model = read_model(f"a ~ k*b; m := {formula}")
    assert model.label_values(np.full((1, 3), 3.0))["m"] == pytest.approx([value])


@pytest.mark.parametrize(
    "text", ["", "# nothing", "a ~ b\n" * 10_000, "y ~ " + "+".join(f"x{i}" for i in range(101))]
)
def test_an_empty_or_enormous_model_is_refused(text):
    with pytest.raises(InputError, match=r"empty|longer than|at most 100"):
        read_model(text)


PIECES = [*'abcfk+-*/^()~;\n`"#,. 01', "=~", "~~", ":=", "==", "NA", "1e9", "start(", "prior("]


@settings(max_examples=400)
@example("c ~ a # b")
@given(st.one_of(st.text(max_size=30), st.lists(st.sampled_from(PIECES), max_size=20).map("".join)))
def test_any_text_gives_a_model_or_a_message(text):
    try:
        model = read_model("a ~ k*b\n" + text)
    except InputError:
        assert text not in ("", "c ~ a # b")
    else:
        assert {p.lhs for p in model.parameters if p.is_variance} == set(model.variables)


EXTREMES = st.sampled_from([1e-300, 1e-11, 1e-6, 0.5, 1e3, 1e11, 1e300, -1.0, 0.0, np.nan])


@example(0.5, 0.5, "")
@given(EXTREMES, EXTREMES, st.sampled_from(["", "path_variance", "error_rate", "wishart_scale"]))
@pytest.mark.filterwarnings("error")
def test_any_prior_gives_a_fit_or_a_message(first, second, option):
    own = f'd ~ prior("normal({first}, {second})")*f; b ~~ prior("gamma({second}, {first})")*b'
    try:
        priors = Priors(**{option: first}) if option else Priors()
        text = "f =~ a + b + c;" + ("g =~ d + e" if option else own)
        fit = bayesian_sem(TABLE, text, priors=priors, sampling=Sampling(2, 25)).groups[0].fit
    except InputError:
        assert not first == second == 0.5
    else:
        assert np.isfinite([fit.mean, fit.sd]).all()


STATEMENTS = st.one_of(
    st.builds(
        "{} {} {}{}".format,
        st.sampled_from("abcde"),
        st.sampled_from(["~", "~", "~~"]),
        st.sampled_from(["", "", "", "0*", "1*", "k*", "-0.5*"]),
        st.sampled_from("abcde"),
    ),
    st.sampled_from(["f =~ a + b + c", "g =~ d", "e ~ f", "h =~ f + d + e", "m := 1/0", "k == 1"]),
)


@settings(max_examples=60)
@example("f =~ a + b + c")
@given(st.lists(STATEMENTS, min_size=1, max_size=4, unique=True).map("\n".join))
@pytest.mark.filterwarnings("error")
def test_any_model_gives_a_fit_or_a_message(text):
    for fit, options in ((sem, {}), (bayesian_sem, {"sampling": Sampling(1, 25)})):
        try:
            result = fit(TABLE, text, **options).groups[0].fit
        except InputError:
            assert text != "f =~ a + b + c"
        else:
            assert np.isfinite(result.estimate[: len(result.structure.model.parameters)]).all()
