import numpy as np
import pytest
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from cpu_fallback.backend import NumpyBackend
from gpu_starplast.numerics.logistic import fit_logistic


def _problems():
    random = np.random.default_rng(11)
    x = random.normal(size=(3, 400))
    y = random.logistic(size=400) < x[0] - 2 * x[1] - 1
    yield "plain", (x, y)
    yield "one feature", (x[:1], y)
    yield "separable", (x, x[0] > 0.3)
    yield "separable by far", (x * 100, x[0] > 0)
    yield "one positive", (x, np.arange(400) == 9)
    yield "two rows", (x[:, :2], np.array([True, False]))
    yield "copies and constants", (np.array([x[0], x[0], np.ones(400), np.zeros(400)]), y)
    yield "nothing to learn", (np.zeros((2, 400)), y)
    yield "uneven scales", (x * np.array([[1e3], [1e-3], [1]]) + 5, y)
    many = random.normal(size=(2, 17_500))
    yield "thinned", (many, random.logistic(size=17_500) < many[0])
    yield "thinned to one class", (many, np.arange(17_500) % 700 == 3)


PROBLEMS = dict(_problems())
each_problem = pytest.mark.parametrize(("features", "labels"), PROBLEMS.values(), ids=PROBLEMS)


def fit(backend, features, labels):
    backend.batch = 1000
    return fit_logistic(backend, backend.xp.asarray(features), backend.xp.asarray(labels))


@each_problem
def test_the_fit_is_the_optimum_and_the_same_everywhere(backend, features, labels):
    point = fit(backend, features, labels)
    weights = len(labels) / 2 / np.bincount(labels)[labels.astype(int)]
    slopes = weights * (expit(point[0] + point[1:] @ features) - labels)
    gradient = np.r_[slopes.sum(), features @ slopes + point[1:]]
    assert np.abs(gradient).max() < 1e-11 * len(labels) * max(np.abs(features).max(), 1)
    np.testing.assert_allclose(point, fit(NumpyBackend(), features, labels), rtol=0, atol=1e-10)


@pytest.mark.filterwarnings("ignore::FutureWarning")
@pytest.mark.parametrize("name", ["plain", "separable", "one positive", "thinned"])
def test_the_fit_is_scikit_learn_s(name):
    features, labels = PROBLEMS[name]
    model = LogisticRegression(class_weight="balanced", solver="newton-cholesky", tol=1e-12)
    model.fit(features.T, labels)
    expected = np.r_[model.intercept_, model.coef_[0]]
    np.testing.assert_allclose(fit(NumpyBackend(), features, labels), expected, atol=1e-8)


@pytest.mark.parametrize("guess", [[0, 1, -2, 0], [3, -5, 5, 5]])
def test_a_guess_changes_nothing(backend, guess):
    problem = [backend.xp.asarray(array) for array in PROBLEMS["plain"]]
    found = fit_logistic(backend, *problem, guess=np.array(guess, dtype=float))
    np.testing.assert_allclose(found, fit_logistic(backend, *problem), rtol=0, atol=1e-10)


def test_without_features_balanced_classes_give_even_odds(backend):
    assert fit(backend, np.zeros((0, 9)), np.arange(9) < 2) == pytest.approx([0], abs=1e-12)
