"""General discrete networks in pyAgrum, and factorial chains as a jit-compiled scan."""

import json
import os
import tempfile

import numpy as np


def split_nodes(d):
    nodes = json.loads(d.model)["nodes"]
    return [n for n in nodes if not n.get("observed")], [n for n in nodes if n.get("observed")]


def first_slice(node):
    initial = node.get("initial", node["cpd"])
    return initial[0] if isinstance(initial, list) else initial


def factorial_jax(d):
    import jax
    import jax.numpy as jnp

    chains, sensors = split_nodes(d)
    n, k = len(chains), len(chains[0]["states"])
    moves = [jnp.array(c["cpd"]["probs"]) for c in chains]
    # By symbol, then with an axis for each chain.
    pairs = [jnp.array(s["cpd"]["probs"]).T.reshape([-1] + [k if j - i in (0, 1) else 1 for j in range(n)]) for i, s in enumerate(sensors)]
    start = np.ones(())
    for chain in chains:
        start = np.multiply.outer(start, first_slice(chain)["probs"][0])

    def weigh(table, symbols):
        for i, pair in enumerate(pairs):
            table = table * pair[symbols[i]]
        return table / table.sum()

    def move(table, matrices):
        for matrix in matrices:  # each product turns the first axis into the last
            table = jnp.tensordot(table, matrix, (0, 0))
        return table

    def forward(predicted, symbols):
        filtered = weigh(predicted, symbols)
        return move(filtered, moves), filtered

    def backward(later, step):
        filtered, symbols = step
        posterior = filtered * later
        marginals = jnp.stack([posterior.sum([j for j in range(n) if j != i]) for i in range(n)])
        return move(weigh(later, symbols), [m.T for m in moves]), marginals / marginals[0].sum()

    def smooth(x):
        _, filtered = jax.lax.scan(forward, jnp.array(start), x)
        return jax.lax.scan(backward, jnp.ones(start.shape), (filtered, x), reverse=True)[1]

    x = jnp.array(d.readings.astype(int))
    if d.sequences > 1:
        smooth, x = jax.vmap(smooth), x.reshape(d.sequences, -1, x.shape[1])
    compiled = jax.jit(smooth)
    return jax, lambda: compiled(x).block_until_ready(), lambda marginals: np.reshape(marginals[..., 0], (-1, n)).T


def unroll(nodes, steps):
    import pyagrum

    network = pyagrum.BayesNet()
    for t in range(steps):
        for node in nodes:
            network.add(pyagrum.LabelizedVariable(f"{node['name']}_{t}", "", node["states"]))
        for node in nodes:
            cpd, name = node["cpd"] if t else first_slice(node), f"{node['name']}_{t}"
            # The first arc's parent changes fastest in pyAgrum, and the last parent in a model file.
            for parent in reversed(cpd.get("parents", [])):
                network.addArc(f"{parent.removesuffix('[t-1]')}_{t - parent.endswith('[t-1]')}", name)
            network.cpt(name).fillWith(np.ravel(cpd["probs"]).tolist())
    return network


def unrolled_pyagrum(d):
    import pyagrum

    chains, sensors = split_nodes(d)
    steps = range(len(d.readings))
    network = unroll(chains + sensors, len(steps))
    evidence = {f"{s['name']}_{t}": int(d.readings[t, i]) for t in steps for i, s in enumerate(sensors)}

    def smooth():
        inference = pyagrum.LazyPropagation(network)
        inference.setEvidence(evidence)
        inference.makeInference()
        return [inference.posterior(f"{c['name']}_{t}")[0] for c in chains for t in steps]

    return pyagrum, smooth, lambda first_states: first_states


def em_pyagrum(d):
    import pyagrum

    _, nodes = split_nodes(d)
    start = unroll(nodes, 1)
    # Reading the table is left out of pyAgrum's time, since it goes through a file.
    with tempfile.TemporaryDirectory() as folder:
        path = os.path.join(folder, "rows.csv")
        np.savetxt(path, d.records[1:], "%s", ",", header=",".join(f"{name}_0" for name in d.records[0]), comments="")
        learner = pyagrum.BNLearner(path, start, ["NA"])
    learner.useNoPrior()
    learner.useEM(1e-300, 0.0)
    learner.EMsetMaxIter(d.iterations - 1)  # it makes one more M-step than it is told

    def tables(network):
        names = [f"{n['name']}_0" for n in nodes]
        return np.concatenate([network.cpt(name).reorganize(start.cpt(name).names).toarray().ravel() for name in names])

    return pyagrum, lambda: learner.learnParameters(start), tables
