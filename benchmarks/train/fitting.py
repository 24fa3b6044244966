"""Softmax regression, and the files that `skill_lib.text.learned.model` reads."""

from base64 import encodebytes
from collections import Counter
from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.sparse import csr_matrix
from scipy.special import logsumexp

from skill_lib.text.learned import model

_STEPS = 150
_LEAST_WEIGHT = 0.03  # a feature with none as large is left out of the file
_BIAS_SCALE = 5.0


class Example(NamedTuple):
    names: Collection[str]
    numbers: Sequence[float]
    right: Collection[int]  # the classes that it may be of
    fold: int
    weight: float = 1.0


def fit(examples, classes, *, penalty=1.0, scale=1.0, least_uses=2):
    """Weights by feature. `scale` lets the numbers take more weight than the names for the same penalty."""
    wanted = np.array([[at in example.right for at in range(classes)] for example in examples])
    weights = np.array([example.weight for example in examples])

    def loss(scores):
        everything = logsumexp(scores, axis=1, keepdims=True)
        allowed = np.where(wanted, scores, -np.inf)
        right = logsumexp(allowed, axis=1, keepdims=True)
        errors = np.exp(scores - everything) - np.exp(allowed - right)
        return weights @ (everything - right)[:, 0], errors * weights[:, None]

    return _solve(examples, classes, loss, penalty, scale, least_uses)


def fit_choice(lists, *, penalty=1.0, scale=1.0, least_uses=5):
    """For one score by which to choose from a list. Each of `lists` has examples, and sets of right ones."""
    starts = np.cumsum([0, *(len(examples) for examples, _ in lists)])

    def loss(scores):
        total, errors = 0.0, np.zeros(len(scores))
        for start, end, (_, sets) in zip(starts, starts[1:], lists, strict=False):
            odds = np.exp(scores[start:end, 0] - scores[start:end].max()) + 1e-30
            errors[start:end] = odds / odds.sum()
            for right in map(np.array, sets):
                total -= np.log(odds[right].sum() / odds.sum()) / len(sets)
                errors[start + right] -= odds[right] / odds[right].sum() / len(sets)
        return total, errors[:, None]

    return _solve([each for examples, _ in lists for each in examples], 1, loss, penalty, scale, least_uses)


def _solve(examples, classes, loss, penalty, scale, least_uses):
    uses = Counter(name for example in examples for name in example.names)
    names = [model.BIAS, *sorted(name for name, count in uses.items() if count >= least_uses)]
    column = {name: at for at, name in enumerate(names)}
    seen = [[0, *(column[name] for name in example.names if name in column)] for example in examples]
    columns, starts = np.concatenate(seen), np.cumsum([0, *map(len, seen)])
    values = np.where(columns, 1, _BIAS_SCALE).astype(np.float32)
    sparse = csr_matrix((values, columns, starts), (len(examples), len(names)))
    dense = np.array([example.numbers for example in examples], np.float32)
    centre = dense.mean(axis=0)
    dense = (dense - centre) * np.float32(scale)

    def cost(flat):
        by_name, by_number = np.split(flat.astype(np.float32).reshape(-1, classes), [len(names)])
        value, errors = loss((sparse @ by_name + dense @ by_number).astype(float))
        errors = errors.astype(np.float32)
        gradient = np.vstack([sparse.T @ errors, dense.T @ errors]).ravel()
        return value + penalty / 2 * flat @ flat, gradient + penalty * flat

    start = np.zeros((len(names) + len(centre)) * classes)
    options = {"maxiter": _STEPS, "maxcor": 5, "ftol": 1e-5}
    found = minimize(cost, start, jac=True, method="L-BFGS-B", options=options).x.reshape(-1, classes)
    by_name, by_number = found[: len(names)], found[len(names) :] * scale
    by_name[0] = by_name[0] * _BIAS_SCALE - centre @ by_number
    kept = {name: row for name, row in zip(names, by_name, strict=True) if abs(row).max() >= _LEAST_WEIGHT}
    return kept | {model.BIAS: by_name[0]} | {f"#{at}": row for at, row in enumerate(by_number)}


def write_model(folder, name, weights):
    whole = {
        feature: np.rint(row / model.WEIGHT_UNIT).clip(-32_767, 32_767) for feature, row in weights.items()
    }
    write_table(folder, name, {feature: row.astype("<i2").tobytes() for feature, row in whole.items()})


def write_table(folder, name, rows):
    keyed = dict(sorted({model.key_of(feature): row for feature, row in rows.items()}.items()))
    head = np.array([len(keyed), *keyed], "<u4").tobytes()
    (folder / f"{name}.txt").write_bytes(encodebytes(head + b"".join(keyed.values())))
