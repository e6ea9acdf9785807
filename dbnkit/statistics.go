package dbnkit

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/go-gota/gota/dataframe"

	"github.com/dbnkit/dbn/dbnkit/internal/infer/engine"
	"github.com/dbnkit/dbn/dbnkit/internal/learn"
	"github.com/dbnkit/dbn/dbnkit/internal/net/network"
	"github.com/dbnkit/dbn/dbnkit/model"
)

// Statistics is what one E-step finds in some data under one model. It never
// changes, does not grow with the data, and passes through encoding/json exactly.
type Statistics struct{ saved savedStatistics }

type savedStatistics struct {
	Format string `json:"format"`
	Model  string `json:"model"` // a digest
	learn.Summary
}

const statisticsFormat = "dbnkit-statistics/1"

var errNoStatistics = errors.New("there are no statistics: check the error of the call that should have made them")

// Expect is the E-step of EM. With [Statistics.Merge] and [Maximize] it lets a
// cluster fit a model: each worker calls Expect on its own sequences.
func Expect(m *Model, obs dataframe.DataFrame, options ...Option) (*Statistics, error) {
	s := savedStatistics{Format: statisticsFormat}
	err := perform("Expect", forData, m, options, func(c *call) (err error) {
		if s.Model, err = digest(c.net); err == nil {
			err = c.observe(obs, 0)
		}
		if err == nil {
			s.Summary, err = learn.Expect(*c.job(engine.Fit), learn.Settings{Engine: c.engine})
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return &Statistics{s}, nil
}

// Maximize is the M-step of EM: the model that best suits statistics gathered
// under m. Its option is [Pseudocount].
func Maximize(m *Model, s *Statistics, options ...Option) (next *Model, err error) {
	err = perform("Maximize", forFit, m, options, func(c *call) error {
		for _, o := range options {
			if o.name != "Pseudocount" && o.name != "Seed" {
				return fmt.Errorf("option %s means nothing to Maximize", o.name)
			}
		}
		if !s.valid() {
			return errNoStatistics
		}
		if id, err := digest(c.net); err != nil || id != s.saved.Model {
			return errors.Join(err, errors.New("the statistics were gathered under another model, or other values of its parameters"))
		}
		net, err := learn.Maximize(c.net, s.saved.Summary, c.fit.Pseudocount)
		if err == nil {
			next = &Model{net}
		}
		return err
	})
	return next, err
}

func digest(net *network.Network) (string, error) {
	text, err := model.Marshal(net.Spec())
	return fmt.Sprintf("%x", sha256.Sum256(text)), err
}

func (s *Statistics) valid() bool { return s != nil && s.saved.Format != "" }

// Merge returns the statistics of all the data. They must come from one model.
func (s *Statistics) Merge(others ...*Statistics) (*Statistics, error) {
	if !s.valid() {
		return nil, errNoStatistics
	}
	sum := s.saved
	for _, other := range others {
		var err error
		switch {
		case !other.valid():
			err = errNoStatistics
		case other.saved.Model != sum.Model:
			err = errors.New("the statistics were gathered under different models, or different values of their parameters")
		default:
			sum.Summary, err = sum.Merged(other.saved.Summary)
		}
		if err != nil {
			return nil, fmt.Errorf("Merge: %w", err)
		}
	}
	return &Statistics{sum}, nil
}

// Loglik returns the log-likelihood of the data, or 0 if the engine gives none.
func (s *Statistics) Loglik() float64 {
	if !s.valid() {
		return 0
	}
	return s.saved.Loglik
}

// Rows returns the number of steps in the data.
func (s *Statistics) Rows() int {
	if !s.valid() {
		return 0
	}
	return s.saved.Rows
}

// String says how much data the statistics sum up.
func (s *Statistics) String() string {
	return fmt.Sprintf("statistics of %d rows; log-likelihood %.8g", s.Rows(), s.Loglik())
}

// MarshalJSON implements json.Marshaler.
func (s *Statistics) MarshalJSON() ([]byte, error) {
	if !s.valid() {
		return nil, errNoStatistics
	}
	return json.Marshal(s.saved)
}

// UnmarshalJSON implements json.Unmarshaler.
func (s *Statistics) UnmarshalJSON(text []byte) error {
	var saved savedStatistics
	if err := json.Unmarshal(text, &saved); err != nil {
		return fmt.Errorf("reading statistics: %w", err)
	}
	if saved.Format != statisticsFormat {
		return fmt.Errorf("the statistics' format is %q, and this version of dbnkit reads %q", saved.Format, statisticsFormat)
	}
	s.saved = saved
	return nil
}
