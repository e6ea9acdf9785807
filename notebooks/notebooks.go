// Package notebooks embeds the example notebooks, for `dbnkit new`.
package notebooks

import "embed"

// Files holds each notebook, with its outputs, as NAME.ipynb.
//
//go:embed *.ipynb
var Files embed.FS
