"""Poisson counts on Gaussian states: L-BFGS-B on Laplace's approximation, over statsmodels' smoother."""

import numpy as np


def fit_poisson(inputs):
    import statsmodels
    from scipy import optimize, special
    from statsmodels.tsa.statespace import kalman_smoother

    y = inputs.y.astype(float)
    constant = special.gammaln(y + 1).sum()

    def fit():
        # The states are the slope, the level and the cycle.
        model = kalman_smoother.KalmanSmoother(k_endog=1, k_states=3, smoother_output=kalman_smoother.SMOOTHER_STATE)
        model.bind(np.zeros((len(y), 1)))
        model["design"] = [[0, 1, 1]]
        model["selection"] = np.eye(3)
        model["obs_cov"] = np.ones((1, 1, len(y)))
        model.initialize_known(np.zeros(3), np.diag([0.1, 10, 0.3]) ** 2)
        signal = np.log(y + 0.5)  # each search for the mode starts from the last one's

        def loss(x):
            nonlocal signal
            model["transition"] = [[1, 0, 0], [1, 1, 0], [0, 0, np.tanh(x[3])]]
            model["state_cov"] = np.diag(np.exp(2 * x[:3]))
            while True:
                variance = np.exp(-signal)
                pseudo = signal + y * variance - 1
                model.endog[0] = pseudo
                model["obs_cov"] = variance[None, None]
                model._filter()
                smoother = model._smooth()
                states = np.asarray(smoother.smoothed_state)
                moved = np.abs(states[1] + states[2] - signal).max()
                signal = states[1] + states[2]
                if moved < 1e-9:
                    break
            gaussian = np.sum(model._kalman_filter.loglikelihood)
            true = np.sum(y * signal - np.exp(signal)) - constant
            stand_in = -0.5 * np.sum(np.log(2 * np.pi * variance) + (pseudo - signal) ** 2 / variance)
            return -(gaussian + true - stand_in)

        start = [np.log(0.01), np.log(0.1), np.log(0.1), np.arctanh(0.3)]
        return optimize.minimize(loss, start, method="L-BFGS-B", options={"eps": 1e-6})

    return statsmodels, fit, lambda result: [-result.fun]
