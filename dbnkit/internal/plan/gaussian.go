package plan

var exactGaussian, approximateGaussian []provider
