"""NumPyro's NUTS on likelihoods that a JAX scan sums the hidden states out of.

A whole chain is one compiled function, so that no timed call compiles anything.
"""

import jax
import jax.numpy as jnp
import numpy
import numpyro
import numpyro.distributions as dist
from numpyro.diagnostics import effective_sample_size
from numpyro.infer import NUTS, init_to_value
from numpyro.infer.util import initialize_model

CHAINS, DRAWS = 4, 1000


def sampler(model, start, dense, reported):
    """Returns what harness.py takes. The answer is the means, then the sds, of the reported sites."""
    warmup = 500 if dense else 200  # a dense metric is estimated from the draws alone
    found = initialize_model(jax.random.PRNGKey(0), model, init_strategy=init_to_value(values=start))
    kernel = NUTS(potential_fn=found.potential_fn, dense_mass=dense)
    first = kernel.init(jax.random.PRNGKey(0), warmup, init_params=found.param_info.z)

    @jax.jit
    def chain(key):
        def step(state, _):
            state = kernel.sample(state, (), {})
            return state, state.z

        _, draws = jax.lax.scan(step, first._replace(rng_key=key), length=warmup + DRAWS)
        return jax.vmap(found.postprocess_fn)(jax.tree.map(lambda z: z[warmup:], draws))

    def call():
        return jax.block_until_ready([chain(key) for key in jax.random.split(jax.random.PRNGKey(1), CHAINS)])

    def columns(chains, sites):
        return numpy.stack([numpy.hstack([c[site].reshape(DRAWS, -1) for site in sites]) for c in chains])

    def answer(chains):
        draws = columns(chains, reported)
        return numpy.concatenate([draws.mean((0, 1)), draws.std((0, 1))])

    return numpyro, call, answer, lambda chains: effective_sample_size(columns(chains, start)).min() / 400


def level(given):
    x, y = jnp.asarray(given.x), jnp.asarray(given.y)

    def model():
        beta = numpyro.sample("beta", dist.Normal(0, 1).expand([x.shape[1]]))
        sd = numpyro.sample("sd", dist.HalfNormal(2).expand([2]))

        def step(belief, reading):
            mean, variance = belief
            total, error = variance + sd[1] ** 2, reading - mean
            gain = variance / total
            return (mean + gain * error, variance * (1 - gain) + sd[0] ** 2), (error, total)

        _, (errors, totals) = jax.lax.scan(step, (0.0, 100.0), y - x @ beta)
        numpyro.factor("y", -0.5 * jnp.sum(jnp.log(totals) + errors**2 / totals))

    start = {"beta": jnp.sin(jnp.arange(x.shape[1])), "sd": jnp.array([0.3, 1.0])}
    return sampler(model, start, given.dense, ["beta", "sd"])


def regimes(given):
    x, y = jnp.asarray(given.x), jnp.asarray(given.y)

    def model():
        a = numpyro.sample("a", dist.Normal(0, 3).expand([2]))
        b = numpyro.sample("b", dist.Normal(0, 1).expand([2, x.shape[1]]))
        stay = numpyro.sample("stay", dist.Uniform(0, 1).expand([2]))
        moves = jnp.array([[stay[0], 1 - stay[0]], [1 - stay[1], stay[1]]])
        log_rates = a + x @ b.T
        logs = y[:, None] * log_rates - jnp.exp(log_rates)
        top = jax.lax.stop_gradient(logs.max(1, keepdims=True))

        def step(predicted, likelihoods):
            joint = predicted * likelihoods
            return joint / joint.sum() @ moves, joint.sum()

        _, totals = jax.lax.scan(step, jnp.full(2, 0.5), jnp.exp(logs - top))
        numpyro.factor("y", jnp.log(totals).sum() + top.sum())

    j = jnp.arange(x.shape[1])
    start = {"a": jnp.array([0.5, 2.0]), "b": 0.2 * jnp.stack([jnp.sin(j), jnp.cos(j)]), "stay": jnp.full(2, 0.9)}
    return sampler(model, start, given.dense, ["a", "b"])
