"""The bootstrap filter for a chain-binomial SIR in numpy, with dbnkit's resampling rule."""

import math

import numpy as np


def numpy_Score(d):
    n = d.particles

    def score():
        rng = np.random.default_rng(0)
        s, i, cases = np.full(n, d.people - d.first), np.full(n, d.first), np.zeros(n)
        weights, loglik = np.full(n, 1 / n), 0.0
        for day, count in enumerate(d.counts):
            if 1 / (weights @ weights) < n / 2:
                chosen = np.searchsorted(np.cumsum(weights), (np.arange(n) + rng.random()) / n).clip(max=n - 1)
                s, i, weights = s[chosen], i[chosen], np.full(n, 1 / n)
            if day > 0:
                cases = rng.binomial(s, -np.expm1(-d.contact / d.people * i))
                s, i = s - cases, i + cases - rng.binomial(i, d.recovery)
            rate = d.reported * cases + 1
            weights = weights * np.exp(count * np.log(rate) - rate - math.lgamma(count + 1))
            loglik += math.log(weights.sum())
            weights /= weights.sum()
        return loglik

    return np, score, lambda loglik: [loglik]
