"""Linear state-space models in statsmodels, asked for no more than dbnkit returns."""

import numpy as np
import statsmodels
from statsmodels.tsa.statespace import kalman_smoother as ks


def smoother(d, wanted):
    y = np.array(d.readings.T, order="C")
    for column, steps in enumerate(d.gaps):
        y[np.asarray(steps, dtype=int), column] = np.nan
    n = len(d.system["States"])
    model = ks.KalmanSmoother(y.shape[1], n, smoother_output=wanted)
    model.bind(y)
    model["selection"] = np.eye(n)
    model.initialize_known(np.zeros(n), np.array(d.system["StartCov"], dtype=float))
    assign(model, *(d.system[key] for key in ("Transition", "Observation", "ProcessNoise", "SensorNoise")))
    return model, y


def assign(model, *matrices):
    for name, matrix in zip(("transition", "design", "state_cov", "obs_cov"), matrices):
        model[name] = np.array(matrix, dtype=float)


def statsmodels_Smooth(d):
    model, _ = smoother(d, ks.SMOOTHER_STATE | ks.SMOOTHER_STATE_COV)
    return statsmodels, model.smooth, lambda r: np.concatenate([r.smoothed_state[0], np.sqrt(r.smoothed_state_cov[0, 0])])


def statsmodels_Score(d):
    model, _ = smoother(d, ks.SMOOTHER_STATE)
    return statsmodels, model.loglike, lambda loglik: [loglik]


def statsmodels_Fit(d):
    """statsmodels has no general EM, so its smoother is the E-step of the textbook updates."""

    def fit():
        model, y = smoother(d, ks.SMOOTHER_STATE | ks.SMOOTHER_STATE_COV | ks.SMOOTHER_STATE_AUTOCOV)
        trace = []
        for _ in range(d.iterations):
            r = model.smooth()
            trace.append(r.llf)
            x, cov = r.smoothed_state, r.smoothed_state_cov
            every = cov.sum(2) + x @ x.T
            early = every - cov[..., -1] - np.outer(x[:, -1], x[:, -1])
            late = every - cov[..., 0] - np.outer(x[:, 0], x[:, 0])
            cross = r.smoothed_state_autocov[..., :-1].sum(2) + x[:, 1:] @ x[:, :-1].T
            a, h = np.linalg.solve(early, cross.T).T, np.linalg.solve(every, x @ y).T
            assign(model, a, h, (late - a @ cross.T) / (len(y) - 1), (y.T @ y - h @ x @ y) / len(y))
        return trace + [model.loglike()]

    return statsmodels, fit, lambda trace: trace


def statsmodels_seasonal(d):
    from statsmodels.tsa.statespace.structural import UnobservedComponents

    model = UnobservedComponents(d.y, "lltrend", seasonal=d.period, use_exact_diffuse=True)
    model.update(d.variances)
    model.ssm.set_smoother_output(ks.SMOOTHER_STATE | ks.SMOOTHER_STATE_COV)
    return statsmodels, model.ssm.smooth, lambda r: r.smoothed_state[0]


def statsmodels_tracking(d):
    """Constant velocity in the plane, with each step's matrices made from its elapsed time."""

    def smooth():
        dt = np.append(np.diff(d.t), 1)
        one, zero = np.ones_like(dt), np.zeros_like(dt)
        model = ks.KalmanSmoother(2, 4, smoother_output=ks.SMOOTHER_STATE | ks.SMOOTHER_STATE_COV)
        model.bind(np.array(d.readings.T, order="C"))
        model["selection"], model["design"], model["obs_cov"] = np.eye(4), np.eye(2, 4), np.eye(2)
        for name, block in (("transition", [[one, dt], [zero, one]]), ("state_cov", [[dt**3 / 3, dt**2 / 2], [dt**2 / 2, dt]])):
            model[name] = np.kron(np.array(block), np.eye(2)[..., None])
        model.initialize_diffuse()
        return model.smooth()

    return statsmodels, smooth, lambda r: r.smoothed_state[0]
