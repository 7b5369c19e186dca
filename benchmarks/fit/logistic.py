"""Logistic regression for a handful of signals."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

NEWTON_STEPS = 50


def fit(features: ArrayLike, labels: ArrayLike, l2: float) -> NDArray[np.float64]:
    """A weight for each column of `features`, so that `features @ weights` is the log-odds of a true label.

    For a bias, give a column of ones. `l2` draws the weights of all other columns towards zero.
    """
    rows, wanted = np.asarray(features, dtype=float), np.asarray(labels, dtype=float)
    penalty = np.diag(np.where((rows == 1).all(axis=0), 0.0, l2))
    weights = np.zeros(rows.shape[1])
    for _ in range(NEWTON_STEPS):
        predicted = (1 + np.tanh(rows @ weights / 2)) / 2  # This form of the logistic function cannot overflow.
        gradient = rows.T @ (predicted - wanted) + penalty @ weights
        curvature = (rows.T * predicted * (1 - predicted)) @ rows + penalty
        weights -= np.linalg.lstsq(curvature, gradient)[0]
    return weights
