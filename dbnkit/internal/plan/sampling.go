package plan

var sampling []provider
