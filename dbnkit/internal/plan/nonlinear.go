package plan

var hybrid, approximateGaussian []provider
