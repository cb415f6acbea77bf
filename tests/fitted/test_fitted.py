import pytest

from app import fitted
from benchmarks.training import logistic

UP, DOWN = bytes([100, 3] * 4), bytes([156, 3] * 4)


@pytest.fixture
def rule(tmp_path, monkeypatch):
    """The cue is right four times in five, and the vector always."""
    examples = [
        logistic.Example({"cue": float(label == (n % 5 > 0))}, label, str(n % 3), UP if label else DOWN)
        for n in range(100)
        for label in (True, False)
    ]
    monkeypatch.setattr(fitted, "__file__", str(tmp_path / "__init__.py"))
    logistic.write(tmp_path.name, logistic.fit(examples), logistic.fit(examples, use_vector=False))
    return tmp_path.name


def test_a_written_fit_gives_the_likelihoods_of_its_examples(rule):
    assert fitted.likelihood(rule, {"cue": 1}) == pytest.approx(0.8, abs=0.03)
    assert fitted.likelihood(rule, {"unknown": 1}) == pytest.approx(0.2, abs=0.03)
    assert fitted.likelihood(rule, {}, UP) > 0.95
    assert fitted.likelihood(rule, {"cue": 1}, DOWN) < 0.05


def test_extreme_input_still_gives_a_likelihood(rule):
    assert fitted.likelihood(rule, {"cue": -1e9}, bytes(8)) == 0


def test_cross_validation_learns_nothing_from_the_group_that_it_scores():
    examples = [logistic.Example({f"only in {n}": 1}, n % 2 == 0, str(n)) for n in range(10) for _ in range(20)]
    assert abs(logistic.cross_validate(examples) - 0.5).max() < 0.2
