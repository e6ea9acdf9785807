"""Hidden Markov models in hmmlearn, and as a jit-compiled scan of the textbook recursion."""

import numpy as np


def hmmlearn_model(d, **options):
    from hmmlearn import hmm

    options.update(n_components=len(d.start), implementation="scaling", init_params="")
    if hasattr(d, "emission"):
        model = hmm.CategoricalHMM(n_features=d.emission.shape[1], **options)
        model.emissionprob_ = d.emission
    elif hasattr(d, "weights"):
        # These priors make the M-step plain maximum likelihood.
        model = hmm.GMMHMM(n_mix=d.weights.shape[1], min_covar=0, covars_prior=-1.5, covars_weight=0, **options)
        model.weights_, model.means_, model.covars_ = d.weights.copy(), d.means.copy(), d.covars.copy()
    else:
        model = hmm.GaussianHMM(covariance_type="full" if d.covars.ndim == 3 else "diag", **options)
        model.n_features, model.means_, model.covars_ = d.means.shape[1], d.means, d.covars
    model.startprob_, model.transmat_ = d.start.astype(float), d.transition.copy()
    return model


def readings(d):
    x = np.ascontiguousarray(d.columns.T, dtype=int if hasattr(d, "emission") else float)
    for column, rows in enumerate(d.gaps):
        x[rows, column] = np.nan
    return x


def smooth_hmmlearn(d):
    import hmmlearn

    model, x = hmmlearn_model(d), readings(d)
    return hmmlearn, lambda: model.predict_proba(x, d.lengths), lambda posterior: posterior[:, 0]


def decode_hmmlearn(d):
    import hmmlearn

    model, x = hmmlearn_model(d), readings(d)
    return hmmlearn, lambda: model.decode(x, d.lengths), lambda result: result[1]


def fit_hmmlearn(d):
    import hmmlearn

    x = readings(d)

    def fit():
        return hmmlearn_model(d, n_iter=d.iterations, tol=-np.inf).fit(x, d.lengths)

    # hmmlearn centres the new variances on the old means, so only the first means compare exactly.
    def first_means(_):
        return hmmlearn_model(d, n_iter=1).fit(x, d.lengths).means_

    return hmmlearn, fit, first_means


def smooth_jax(d):
    import jax
    import jax.numpy as jnp

    start, transition = jnp.array(d.start, float), jnp.array(d.transition)

    def likelihoods(x):
        if hasattr(d, "emission"):
            return jnp.array(d.emission).T[x[:, 0]]
        gaps = x[:, None, :] - d.means
        if d.covars.ndim == 3:
            whitened = jnp.einsum("kij,tkj->tki", np.linalg.inv(np.linalg.cholesky(d.covars)), gaps)
            logs = -0.5 * ((whitened**2).sum(-1) + np.linalg.slogdet(d.covars)[1])
        else:
            total = jnp.nansum if len(d.gaps) else jnp.sum
            logs = -0.5 * total(gaps**2 / d.covars + np.log(d.covars), -1)
        return jnp.exp(logs - logs.max(1, keepdims=True))

    def forward(predicted, likelihood):
        filtered = predicted * likelihood
        filtered /= filtered.sum()
        return filtered @ transition, filtered

    def backward(later, likelihood):
        earlier = transition @ (later * likelihood)
        return earlier / earlier.sum(), later

    def smooth(x):
        evidence = likelihoods(x)
        _, filtered = jax.lax.scan(forward, start, evidence)
        _, future = jax.lax.scan(backward, jnp.ones_like(start), evidence, reverse=True)
        posterior = filtered * future
        return posterior / posterior.sum(1, keepdims=True)

    x = jnp.array(readings(d))
    if len(d.lengths) > 1:
        smooth, x = jax.vmap(smooth), x.reshape(len(d.lengths), -1, x.shape[1])
    compiled = jax.jit(smooth)
    return jax, lambda: compiled(x).block_until_ready(), lambda posterior: posterior[..., 0]
