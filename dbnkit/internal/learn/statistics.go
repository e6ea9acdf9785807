package learn

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/dbnkit/dbn/dbnkit/internal/infer/engine"
	"github.com/dbnkit/dbn/dbnkit/internal/net/modelfile"
	"github.com/dbnkit/dbn/dbnkit/internal/net/network"
)

const statisticsFormat = "dbnkit-statistics/1"

// Statistics is the expected sufficient statistics of an E-step as they are saved,
// with a digest of the model under which they were gathered.
type Statistics struct {
	Format string `json:"format"`
	Model  string `json:"model"`
	Summary
}

func digest(net *network.Network) (string, error) {
	text, err := modelfile.Marshal(net.Spec())
	return fmt.Sprintf("%x", sha256.Sum256(text)), err
}

// Gather runs an E-step on the named engine.
func Gather(job engine.Job, engineName string) (s Statistics, err error) {
	s.Format = statisticsFormat
	if s.Model, err = digest(job.Net); err == nil {
		s.Summary, err = Expect(job, Settings{Engine: engineName})
	}
	return s, err
}

// Add takes in the statistics of other data, and changes nothing that a copy of s shares.
func (s *Statistics) Add(other Statistics) (err error) {
	if other.Model != s.Model {
		return errors.New("the statistics were gathered under different models, or different values of their parameters")
	}
	s.Summary, err = s.Merged(other.Summary)
	return err
}

// Maximize runs the M-step on the network under which s was gathered.
func (s *Statistics) Maximize(net *network.Network, pseudocount float64) (*network.Network, error) {
	if id, err := digest(net); err != nil || id != s.Model {
		return nil, errors.Join(err, errors.New("the statistics were gathered under another model, or other values of its parameters"))
	}
	return Maximize(net, s.Summary, pseudocount)
}

// ParseStatistics reads the JSON of Statistics.
func ParseStatistics(text []byte) (s Statistics, err error) {
	if err := json.Unmarshal(text, &s); err != nil {
		return s, fmt.Errorf("reading statistics: %w", err)
	}
	if s.Format != statisticsFormat {
		return s, fmt.Errorf("the statistics' format is %q, and this version of dbnkit reads %q", s.Format, statisticsFormat)
	}
	return s, nil
}
