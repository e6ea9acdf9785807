package plan

var exactDiscrete []provider
