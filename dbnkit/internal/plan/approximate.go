package plan

var approximateDiscrete []provider
