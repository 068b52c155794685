import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from earwitness.analysis.mixed.formula import BadFormula, parse


def written(terms):
    return " ".join(":".join(map(str, term)) or "1" for term in terms)


@pytest.mark.parametrize(
    ("right", "terms"),  # as R's terms() lists them
    [
        ("a * b * c", "1 a b c a:b a:c b:c a:b:c"),
        ("b:a + a + b", "1 a b b:a"),
        ("(a + b + c)^2 - a:c", "1 a b c a:b b:c"),
        ("a / b / c", "1 a a:b a:b:c"),
        ("(a + b):c + a:a", "1 a a:c b:c"),
        ("0 + a", "a"),
        ("a - 1", "a"),
        ("-1 + a + 1", "1 a"),
        ("(1 | g)", "1"),
        (
            "scale(log(trial.x)) + `listener.first language`",
            "1 scale(log(trial.x)) `listener.first language`",
        ),
        ("Größe\n  + a", "1 Größe a"),
    ],
)
def test_terms_are_written_out_as_in_r(right, terms):
    assert written(parse(f"y ~ {right}").fixed) == terms


def test_random_terms_are_read_as_in_lme4():
    found = parse("y ~ (a * b | g) + a + (0 + x || h / k) + (1 | g:a)").random
    assert [(written(part.terms), written([part.unit]), part.correlated) for part in found] == [
        ("1 a b a:b", "g", True),
        ("x", "h", False),
        ("x", "h:k", False),
        ("1", "g:a", True),
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("y = a", "Write it like"),
        ("y ~", "at its end"),
        ("y ~ a b", "Join terms with"),
        ("y ~ a + 1 | g", "each random term in brackets"),
        ("y ~ (1 | g", "closing bracket"),
        ("y ~ (0 | g)", "Write a random term like"),
        ("y ~ a * (1 | g)", "stands alone"),
        ("y ~ x^2", r"square\(x\)"),
        ("y ~ 0", "no fixed effect"),
        ("y ~ log(y)", "cannot be a predictor"),
        ("y ~ print('hello')", "The functions are"),
        ("y ~ " + "(" * 500 + "a" + ")" * 500, "10 levels of brackets"),
        ("y ~ " + "log(" * 500 + "a" + ")" * 500, "10 levels of brackets"),
        ("y ~ " + "*".join("abcdefghijklmnopqrstuvwx"), "64 terms"),
        ("y ~ (1 | a*b*c*d*e*f)", "40 random terms"),
        ("y ~ a" + " + a" * 1000, "4,000 characters"),
    ],
    ids=lambda text: text[:25],
)
def test_a_bad_formula_is_refused_with_its_remedy(text, message):
    with pytest.raises(BadFormula, match=message):
        parse(text)


@settings(derandomize=True, max_examples=300)
@given(st.lists(st.sampled_from([*"ab012+-*/:^()|~`' ", "log(", "||", "(1|a)"]), max_size=12))
def test_any_text_is_a_formula_or_is_refused(tokens):
    try:
        assert parse("y~" + "".join(tokens)).fixed
    except BadFormula as error:
        assert str(error).endswith(".")
