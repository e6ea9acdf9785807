package dbnkit

import "github.com/dbnkit/dbn/dbnkit/internal/num/resample"

// Resampling sets how a particle engine draws its next generation: "systematic"
// (the default), "stratified", "residual" or "multinomial".
func Resampling(scheme string) Option {
	return option("Resampling", forEngine, func(s *settings) { s.Resampling = scheme }).among(scheme, resample.Schemes...)
}

// ResampleBelow makes a particle engine resample when the effective number of
// particles falls under this share of them. The default is 0.5; 0 is never, and 1 always.
func ResampleBelow(share float64) Option {
	return option("ResampleBelow", forEngine, func(s *settings) { s.ResampleBelow = &share }).
		requiring(share >= 0 && share <= 1, "the share must be from 0 to 1, not %v", share)
}
