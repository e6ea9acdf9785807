package model

// KindARMA is the state of a seasonal autoregressive moving-average process, whose first
// column is the process. Its parent is its own past. Without one it is the stationary start.
const KindARMA = "arma"

// Process names the parameters of an ARMA process x with noise e, in order of lag:
//
//	(1 - AR(B)) (1 - SeasonalAR(B^Period)) x = (1 + MA(B)) (1 + SeasonalMA(B^Period)) e
type Process struct {
	AR         []string `json:"ar,omitempty"`
	MA         []string `json:"ma,omitempty"`
	SeasonalAR []string `json:"seasonal_ar,omitempty"`
	SeasonalMA []string `json:"seasonal_ma,omitempty"`
	Period     int      `json:"period,omitempty"`
	// Var is the variance of e.
	Var string `json:"var"`
}

// Columns returns the number of columns that the process's state has.
func (p Process) Columns() int {
	return max(len(p.AR)+p.Period*len(p.SeasonalAR), len(p.MA)+p.Period*len(p.SeasonalMA)+1)
}
