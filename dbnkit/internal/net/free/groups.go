package free

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/dbnkit/dbn/dbnkit/internal/net/cpd"
	"github.com/dbnkit/dbn/dbnkit/internal/net/network"
)

// Group lists families that learn one set of numbers. The first leads.
type Group []int

// Groups returns the families that are not fixed whole, those that share a name together.
func Groups(net *network.Network) ([]Group, error) {
	var groups []Group
	var err error
	named := map[string]int{}
	for i := range net.Families {
		f := &net.Families[i]
		if f.Carried || f.Stationary {
			continue
		}
		at, seen := named[f.Learning.Shared]
		if !seen || f.Learning.Shared == "" {
			named[f.Learning.Shared], groups = len(groups), append(groups, Group{i})
			continue
		}
		if leader := &net.Families[groups[at][0]]; !alike(leader, f) {
			err = fmt.Errorf("%s and %s are both shared as %q, so they must have the same shape, numbers, and fixed, tied and prior entries",
				leader.Title, f.Title, f.Learning.Shared)
			continue
		}
		groups[at] = append(groups[at], i)
	}
	return slices.DeleteFunc(groups, func(g Group) bool { return slices.Contains(net.Families[g[0]].Learning.Fixed, "all") }), err
}

func alike(a, b *network.Family) bool {
	return (a.Blank == nil) == (b.Blank == nil) && len(a.Shape.States) == len(b.Shape.States) &&
		reflect.DeepEqual(a.CPD.Spec(), b.CPD.Spec()) && sameRules(a, b)
}

// Assign gives the leader a distribution, and each of the others a copy under its own names.
func (g Group) Assign(distributions []cpd.CPD, net *network.Network, led cpd.CPD) error {
	distributions[g[0]] = led
	for _, i := range g[1:] {
		declared := led.Spec()
		declared.Learning = net.Families[i].Learning
		var err error
		if distributions[i], err = cpd.New(declared, net.Families[i].Shape); err != nil {
			return err
		}
	}
	return nil
}

// sameRules compares what the entries leave free and not their words, since each names its own columns and parents.
func sameRules(a, b *network.Family) bool {
	x, tunable := a.CPD.(cpd.Tunable)
	return reflect.DeepEqual(a.Learning.Prior, b.Learning.Prior) && (!tunable || slices.Equal(x.Free(), b.CPD.(cpd.Tunable).Free()))
}
