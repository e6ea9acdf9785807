// Package plots draws dbnkit's result frames and models.
//
// Each function is one call that returns an ordinary gonum plot, to restyle and
// to save as SVG, PNG or PDF:
//
//	p, err := plots.FilterVsSmooth(filtered, smoothed, plots.Observations(days, "umbrella"))
//	if err != nil {
//		return err
//	}
//	p.Y.Label.Text = "chance of rain"
//	return plots.Save(p, "rain.pdf")
//
// Long series are thinned as they are drawn, so narrowing p.X.Min and p.X.Max
// brings back their detail.
package plots
