"""The bootstrap filter for stochastic volatility as a jit-compiled scan, with dbnkit's resampling rule."""

import jax
import jax.numpy as jnp
from jax.scipy import stats


def systematic(key, weights):
    n = len(weights)
    return jnp.minimum(jnp.searchsorted(jnp.cumsum(weights), (jnp.arange(n) + jax.random.uniform(key)) / n), n - 1)


def forward(d, key, report):
    n = d.particles
    level = jnp.full(n, -jnp.log(n))

    def likelihood(r, h):
        if d.df:
            return stats.t.logpdf(r * jnp.exp(-h / 2), d.df) - h / 2
        return -0.5 * (r * r * jnp.exp(-h) + h)

    def step(carried, given):
        (h, logs, weights), (key, r) = carried, given
        first, second = jax.random.split(key)
        h, logs, ancestors = jax.lax.cond(
            1 / (weights @ weights) < n / 2,
            lambda: (lambda a: (h[a], level, a))(systematic(first, weights)),
            lambda: (h, logs, jnp.arange(n, dtype=jnp.int32)),
        )
        h = d.mu + d.phi * (h - d.mu) + d.sigma * jax.random.normal(second, (n,))
        logs = logs + likelihood(r, h)
        top = logs.max()
        weights = jnp.exp(logs - top)
        total = weights.sum()
        weights = weights / total
        return (h, logs - top - jnp.log(total), weights), report(h, weights, ancestors)

    keys = jax.random.split(key, len(d.returns) + 1)
    start = d.mu + d.sigma / (1 - d.phi**2) ** 0.5 * jax.random.normal(keys[0], (n,))
    return jax.lax.scan(step, (start, level, jnp.exp(level)), (keys[1:], jnp.array(d.returns)))[1]


def moments(h, weights):
    mean = weights @ h
    return mean, jnp.sqrt(weights @ (h - mean) ** 2)


def timed(run):
    compiled, key = jax.jit(run), jax.random.key(0)
    return jax, lambda: jax.block_until_ready(compiled(key)), jnp.concatenate


def jax_Filter(d):
    return timed(lambda key: forward(d, key, lambda h, weights, _: moments(h, weights)))


def jax_Smooth(d):
    """Backward simulation with one Metropolis-Hastings move a path and step."""
    n = d.particles

    def step(carried, given):
        (index, later, last), (key, h, weights, ancestors) = carried, given
        keys = jax.random.split(key, 3)
        offered = systematic(keys[0], weights)[jax.random.randint(keys[1], (n,), 0, n)]
        score = lambda i: -0.5 * ((later - d.mu - d.phi * (h[i] - d.mu)) / d.sigma) ** 2
        taken = last | (jnp.log(jax.random.uniform(keys[2], (n,))) < score(offered) - score(index))
        index = jnp.where(taken, offered, index)
        return (ancestors[index], h[index], False), (h[index].mean(), h[index].std())

    def smooth(key):
        first, second = jax.random.split(key)
        kept = forward(d, first, lambda *generation: generation)
        start = (jnp.zeros(n, jnp.int32), jnp.zeros(n), True)
        return jax.lax.scan(step, start, (jax.random.split(second, len(d.returns)), *kept), reverse=True)[1]

    return timed(smooth)
