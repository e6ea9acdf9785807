package engine

import (
	"github.com/dbnkit/dbn/dbnkit/internal/base/task"
	"github.com/dbnkit/dbn/dbnkit/internal/data/evidence"
	"github.com/dbnkit/dbn/dbnkit/internal/net/network"
	"github.com/dbnkit/dbn/dbnkit/internal/num/simd"
)

// Worker takes blocks of steps through an engine's recursions, on one goroutine.
// A fault at one step is an *evidence.StepError.
type Worker interface {
	// Begin comes before the blocks of a share, and Finish hands over what is still held after them.
	Begin(*Share) error
	Finish() error
	// Forward filters a block. It writes the filtered marginals to the share's Out, if that is set.
	Forward(*Block) error
	// Smooth goes forward and back. It writes the smoothed marginals to the share's
	// Out, or adds the expected statistics to its Stats.
	Smooth(*Block) error
}

// Decoder is a worker that puts the most probable values of the unknowns in the share's one path.
type Decoder interface{ Decode(*Block) error }

// Sampler is a worker that puts a posterior draw of the unknowns in each of the share's paths.
type Sampler interface{ Sample(*Block) error }

// Innovator is a worker that writes to Out the standardised innovation of each column,
// given the steps before and the readings before it in the same step. It is NaN where
// the value is missing, certain, or spent on a diffuse start.
type Innovator interface{ Innovations(*Block) error }

// Lister is a worker that visits each path of some discrete nodes that has a positive
// posterior probability. The states are by step and then by node, and last until visit
// returns. The last of them changes fastest.
type Lister interface {
	List(b *Block, nodes []int, visit func(states []int32, p float64) error) error
}

// Messenger is a worker that gives the forward and backward variables over the
// interface: the unknowns that later steps depend on.
type Messenger interface {
	Interface() []network.Parent
	// Messages visits log P(interface, evidence so far) and log P(later evidence | interface)
	// after each step that has the whole interface.
	Messages(b *Block, visit func(step int, backward bool, logs []float64)) error
}

// State is all that a filter carries from one step to the next. It is saved in
// files, so its layout never changes.
type State []float64

// Codec is a worker whose filter can stop and go on, with the batch result exactly.
type Codec interface {
	// Save appends the state after the last Forward.
	Save(dst State) State
	// Restore readies the worker for a block that is Resumed. It reads its own state from
	// the front of from, which it leaves as it is, and returns the rest or ErrForeignState.
	Restore(from State) (rest State, err error)
}

// Share is a run of steps that one worker takes, and where its results go.
type Share struct {
	evidence.Span
	// Shares is how many the job has. With few of them, a worker may use the idle cores.
	Shares int
	Out    *Output
	Stats  network.Stats
	Paths  []Path
	// FirstDraw numbers the first of Paths among all the draws of the call.
	FirstDraw int
	// Diagnostics has a column for each name in the profile, unless nobody reads them.
	Diagnostics [][]float64
	// Estimates has a place for each step if the job is Checked. Assess fills it.
	Estimates []Estimate
	task.Pace
}

// Note sets the profile's i-th diagnostic at the steps from first to end.
func (s *Share) Note(i, first, end int, value float64) {
	if i < len(s.Diagnostics) {
		simd.Fill(s.Diagnostics[i][first:end], value)
	}
}

// Block is consecutive steps of one sequence, or of several if the profile allows.
type Block struct {
	evidence.Span
	// Start is the step that counts as slice 0. It is First, unless the block is Resumed.
	// The data then holds the network's MaxLag steps before First, or all that there were.
	Start   int
	Resumed bool
	// Sequence is the block's first, and Bounds cuts the block into its sequences.
	Sequence int
	Bounds   []int
	// LogProbs starts at 0, and takes each sequence's log-likelihood, or from Decode its
	// path's log joint probability.
	LogProbs []float64
	// Key returns the random stream of a sequence. Equal sequences have different keys, and a
	// stream has the same as the batch. Workers derive theirs with At(slice or draw, purpose).
	Key func(sequence int) task.Key
}

// Random returns the random stream of the block's first sequence.
func (b *Block) Random() task.Key { return b.Key(b.Sequence) }

// The purposes of random streams. They are negative, which leaves the other numbers for blocks of particles.
const (
	ForResampling = -1 - iota
	ForBackwardMoves
	ForVariants
	ForCompletion
	ForPaths
	ForParts
)
