// Package linked lists, as its imports, the packages that are linked into the
// kernel. To let notebooks import another package, add it here.
package linked

import (
	// The interpreter has tables for most of the standard library, but they
	// predate much of it. These are generated afresh.
	_ "bufio"
	_ "bytes"
	_ "context"
	_ "encoding/csv"
	_ "encoding/json"
	_ "errors"
	_ "fmt"
	_ "image/color"
	_ "io"
	_ "io/fs"
	_ "log"
	_ "math"
	_ "math/rand"
	_ "math/rand/v2"
	_ "os"
	_ "path/filepath"
	_ "regexp"
	_ "sort"
	_ "strconv"
	_ "strings"
	_ "sync"
	_ "text/tabwriter"
	_ "time"
	_ "unicode/utf8"

	// Frames, numerics and plotting.
	_ "github.com/go-gota/gota/dataframe"
	_ "github.com/go-gota/gota/series"
	_ "gonum.org/v1/gonum/floats"
	_ "gonum.org/v1/gonum/mat"
	_ "gonum.org/v1/gonum/stat"
	_ "gonum.org/v1/gonum/stat/distmv"
	_ "gonum.org/v1/gonum/stat/distuv"
	_ "gonum.org/v1/plot"
	_ "gonum.org/v1/plot/font"
	_ "gonum.org/v1/plot/palette"
	_ "gonum.org/v1/plot/palette/moreland"
	_ "gonum.org/v1/plot/plotter"
	_ "gonum.org/v1/plot/plotutil"
	_ "gonum.org/v1/plot/text"
	_ "gonum.org/v1/plot/vg"
	_ "gonum.org/v1/plot/vg/draw"

	// This module's public packages.
	_ "github.com/dbnkit/dbn/datasets"
	_ "github.com/dbnkit/dbn/dbnkit"
	_ "github.com/dbnkit/dbn/dbnkit/tables"
	_ "github.com/dbnkit/dbn/plots"
)
