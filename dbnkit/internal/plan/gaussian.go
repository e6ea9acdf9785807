package plan

var exactGaussian []provider
