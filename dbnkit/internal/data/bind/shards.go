package bind

import (
	"slices"

	"github.com/dbnkit/dbn/dbnkit/internal/base/task"
	"github.com/dbnkit/dbn/dbnkit/internal/data/frame"
	"github.com/dbnkit/dbn/dbnkit/internal/net/network"
)

// ListStatesOfShards is ListStates for data in n pieces. list returns ListStates of
// one piece, and is called for several at once.
func ListStatesOfShards(net *network.Network, n int, list func(i int) (*network.Network, error)) (*network.Network, error) {
	if !slices.ContainsFunc(net.Variables, func(v network.Variable) bool { return v.Unlisted }) {
		return net, nil
	}
	listed := make([]*network.Network, n)
	err := task.Parallel(n, func(i int) (err error) {
		listed[i], err = list(i)
		return err
	})
	if err != nil {
		return nil, err
	}
	declared := net.Spec()
	for node, v := range net.Nodes() {
		if !v.Unlisted {
			continue
		}
		var labels []string
		for _, shard := range listed {
			labels = append(labels, shard.Variables[node].States...)
		}
		column := frame.Strings(v.Name, labels)
		if declared.Nodes[node].States, err = labelsWith(&column, labels, nil, v.Cased); err != nil {
			return nil, err
		}
		if v.Unseen != "" {
			declared.Nodes[node].States = withUnseen(declared.Nodes[node].States, v.Unseen)
		}
	}
	return network.Compile(declared)
}
