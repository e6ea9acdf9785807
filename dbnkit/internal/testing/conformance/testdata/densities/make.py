"""Writes cases.json: distributions, rows of data, and their log densities by SciPy.

Each distribution depends on the node mode. A case lists, for each row, the log
density when mode is calm and when it is busy. None is a missing cell.
"""
import json

import numpy as np
from scipy import integrate, linalg, special, stats

cases = []


def case(name, node, columns, rows, log_density, inputs=()):
    """log_density takes the mode's number, a row, and the row before."""
    before = [None] + rows[:-1]
    values = [[float(log_density(mode, row, last)) for mode in (0, 1)] for row, last in zip(rows, before)]
    cases.append(dict(name=name, node=dict(name="y", observed=True, **node), inputs=list(inputs),
                      columns=columns, rows=rows, logDensities=values))


def normal(row, mean, cov):
    seen = [i for i, x in enumerate(row) if x is not None]
    if not seen:
        return 0
    return stats.multivariate_normal(np.array(mean)[seen], np.array(cov)[np.ix_(seen, seen)]).logpdf([row[i] for i in seen])


def spread(n):
    return n["cov"] if "cov" in n else np.diag(n["var"])


# Labels.
states = ["low", "mid", "high"]
labels = [[s] for s in states]
probs = [[0.2, 0.5, 0.3], [0.7, 0.05, 0.25]]
entries = [[i, j, p] for i, row in enumerate(probs) for j, p in enumerate(row)]
for name, numbers in ("table", dict(probs=probs)), ("sparse-table", dict(entries=entries)):
    case(name, dict(states=states, cpd=dict(kind="table", parents=["mode"], **numbers)), ["y"], labels,
         lambda m, row, _: np.log(probs[m][states.index(row[0])]))
case("soft-table", dict(states=states, cpd=dict(kind="table", parents=["mode"], probs=probs)),
     ["y=" + s for s in states], [[0.1, 0.6, 0.3], [0.5, 0, 0.5]], lambda m, row, _: np.log(np.dot(probs[m], row)))
case("noisy-or", dict(states=["on", "off"], cpd={"kind": "noisy-or", "parents": ["mode"], "effect": "on",
                                                 "causes": ["mode=busy"], "strengths": [0.6], "leak": 0.05}),
     ["y"], [["on"], ["off"]], lambda m, row, _: stats.bernoulli(0.95 * 0.4**m).logpmf(row[0] == "off"))
logits = [dict(bias=[0, 0.5, -1], weights=[[0], [-1.5], [2]]), dict(bias=[1, 0, 0.3], weights=[[0.4], [1], [-0.7]])]
case("softmax", dict(states=states, cpd=dict(kind="softmax", parents=["mode", "u"], logits=logits)),
     ["y", "u"], [["low", 0.3], ["mid", -2], ["high", 1.1], ["low", 6]],
     lambda m, row, _: special.log_softmax(logits[m]["bias"] + np.ravel(logits[m]["weights"]) * row[1])[states.index(row[0])], ["u"])

# Vectors.
pqr = ["p", "q", "r"]
for trials, rows in (6, [[1, 2, 3], [0, 6, 0], [4, 0, 2]]), (0, [[1, 0, 0], [20, 31, 9]]):
    case(f"multinomial-{trials}", dict(columns=pqr, cpd=dict(kind="multinomial", parents=["mode"], probs=probs, trials=trials)),
         pqr, rows, lambda m, row, _: stats.multinomial(sum(row), probs[m]).logpmf(row))
whole = [[0.3, -1.2, 2], [1.5, 0.4, -0.6], [-9, 14, 6]]
partial = whole + [[None, 0.7, 1], [0.2, None, -1], [None, None, 3], [None, None, None]]
diagonal = [dict(mean=[0, 1, -1], var=[1, 0.5, 2]), dict(mean=[1, -1, 0.5], var=[3, 1.5, 0.7])]
full = [dict(mean=[0, 1, -1], cov=[[2, 0.6, -0.3], [0.6, 1, 0.2], [-0.3, 0.2, 1.5]]),
        dict(mean=[1, -1, 0.5], cov=[[1, -0.4, 0.1], [-0.4, 3, 0.9], [0.1, 0.9, 0.8]])]
for form, normals in ("diagonal", diagonal), ("full", full):
    mixtures = [[dict(weight=w, **normals[0]), dict(weight=1 - w, **normals[1])] for w in (0.25, 0.875)]
    regressions = [dict(weights=[[0.5], [-1], [m]], **n) for m, n in enumerate(normals)]
    for gaps, rows in ("", whole), ("-partly-missing", partial):
        case(f"gaussian-{form}{gaps}", dict(columns=pqr, cpd=dict(kind="gaussian", parents=["mode"], cases=normals)), pqr, rows,
             lambda m, row, _: normal(row, normals[m]["mean"], spread(normals[m])))
        case(f"regression-{form}{gaps}", dict(columns=pqr, cpd=dict(kind="gaussian", parents=["mode", "u"], cases=regressions)),
             pqr + ["u"], [row + [i - 1.5] for i, row in enumerate(rows)],
             lambda m, row, _: normal(row[:3], normals[m]["mean"] + np.ravel(regressions[m]["weights"]) * row[3], spread(normals[m])), ["u"])
        case(f"mixture-{form}{gaps}", dict(columns=pqr, cpd=dict(kind="mixture", parents=["mode"], cases=mixtures)), pqr, rows,
             lambda m, row, _: special.logsumexp([np.log(n["weight"]) + normal(row, n["mean"], spread(n)) for n in mixtures[m]]))

# Gaussians whose entries are formulas.
terms = dict(mean=["pick(mode, 0, 1)", "u"], cov=[["1 + u*u", "0.3*u"], ["0.3*u", "pick(mode, 2, 0.5)"]])
case("linear", dict(columns=["p", "q"], cpd=dict(kind="linear", terms=terms)), ["p", "q", "u"], [[0.3, 1, 0.5], [-2, 0.1, -1.5], [None, 2, 1]],
     lambda m, row, _: normal(row[:2], [m, row[2]], [[1 + row[2]**2, 0.3 * row[2]], [0.3 * row[2], [2, 0.5][m]]]), ["u"])


def oscillator(mode, row, last):
    """The moments of the step, by quadrature rather than by Van Loan's block matrix."""
    if last is None:
        return normal(row[:2], [0, 0], np.eye(2))
    drift = np.array([[0, 1], [-1, -0.5]])
    noise = np.array([[0.1, 0.05], [0.05, 1 + mode]])
    dt = row[2] - last[2]

    def integral(f):
        return integrate.quad_vec(lambda s: f(linalg.expm(drift * s)), 0, dt, epsrel=1e-13)[0]

    mean = linalg.expm(drift * dt) @ last[:2] + integral(lambda e: e @ [0.2, -0.1])
    return normal(row[:2], mean, integral(lambda e: e @ noise @ e.T))


terms = dict(mean=["0.2", "-0.1"], weights=[["0", "1"], ["-1", "-0.5"]], cov=[["0.1", "0.05"], ["0.05", "pick(mode, 1, 2)"]])
case("continuous-time", dict(columns=["p", "q"], initial=dict(kind="gaussian", cases=[dict(mean=[0, 0], var=[1, 1])]),
                             cpd=dict(kind="continuous", parents=["y[t-1]"], terms=terms)),
     ["p", "q", "t"], [[0.3, 1, 0], [0.5, 0.6, 0.25], [-0.4, -1, 3], [-0.41, -0.9, 3.01], [1, 0.2, 40]], oscillator)


# Named distributions, in the bulk and far out in a tail. Each argument has a value for each mode.
def law(name, dist, frozen, ys, **args):
    def log_density(mode, row, _):
        d = frozen(*(values[mode] for values in args.values()))
        return d.logpmf(row[0]) if hasattr(d, "logpmf") else d.logpdf(row[0])

    formulas = {arg: f"pick(mode, {calm}, {busy})" for arg, (calm, busy) in args.items()}
    case(name, dict(cpd=dict(kind="formula", dist=dist, args=formulas)), ["y"], [[y] for y in ys], log_density)


law("normal", "normal", stats.norm, [0.3, -2, 25], mean=(1, -1), sd=(2, 0.8))
law("studentt", "studentt", lambda mean, scale, df: stats.t(df, mean, scale), [0.3, -2, 40], mean=(1, -1), scale=(2, 0.8), df=(2.5, 5000))
law("lognormal", "lognormal", lambda mean, sd: stats.lognorm(sd, scale=np.exp(mean)), [2, 0.001, 900], meanlog=(1, -1), sdlog=(0.5, 2))
law("gamma", "gamma", lambda shape, rate: stats.gamma(shape, scale=1 / rate), [1, 1e-6, 60], shape=(3, 0.6), rate=(2, 0.5))
law("exponential", "exponential", lambda rate: stats.expon(scale=1 / rate), [0, 0.2, 50], rate=(4, 0.3))
law("beta", "beta", stats.beta, [0.3, 1e-5, 0.9999], alpha=(0.7, 5), beta=(2, 0.4))
law("uniform", "uniform", lambda low, high: stats.uniform(low, high - low), [0, 0.4, 1], min=(-1, 0), max=(3, 1))
law("vonmises", "vonmises", lambda mean, kappa: stats.vonmises(kappa, mean), [1, -3, 2.9], mean=(0, 3), kappa=(0.4, 60))
law("poisson", "poisson", stats.poisson, [0, 2, 150], rate=(3.5, 80))
law("negativebinomial", "negativebinomial", lambda mean, size: stats.nbinom(size, size / (size + mean)), [0, 3, 70], mean=(6, 20), size=(0.7, 30000))
law("bernoulli", "bernoulli", stats.bernoulli, [0, 1], p=(0.3, 0.999))
law("binomial", "binomial", stats.binom, [0, 11, 12], n=(12, 10000), p=(0.9, 0.002))

with open("cases.json", "w") as file:
    file.write("[\n" + ",\n".join(json.dumps(c) for c in cases) + "\n]\n")
