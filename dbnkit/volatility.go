package dbnkit

// StochasticVolatility returns the model of a column of de-meaned returns whose
// log variance h follows a stationary autoregression:
//
//	h = mu + phi*(h[t-1] - mu) + sigma*e
//	r = exp(h/2) * e'
//
// It starts at mu = 0, phi = 0.95 and sigma = 0.2, which suits daily returns in
// percent. The priors are mu ~ N(0, 100²), (phi + 1)/2 ~ Beta(5, 1.5) and
// sigma ~ |N(0, 1)|, the defaults of R's stochvol; [Fit] and [Posterior] use them.
// [Model.With] replaces a parameter or a node.
func StochasticVolatility(column string) (*Model, error) {
	normal := func(mean, sd string) CPD { return Formula("normal", Args{"mean": mean, "sd": sd}) }
	return NewModel(
		Parameter("mu", 0).Follows(normal("0", "100")),
		Parameter("phi", 0.95).Between(-1, 1).Follows(Formula("beta", Args{"alpha": "5", "beta": "1.5"})),
		Parameter("sigma", 0.2).Above(0).Follows(normal("0", "1")),
		Scalar("h").Starts(normal("mu", "sigma/sqrt(1 - phi*phi)")).Follows(normal("mu + phi*(h[t-1] - mu)", "sigma")),
		Scalar(column).Observe().Follows(normal("0", "exp(h/2)")),
	)
}
