package exchange

import (
	"fmt"
	"slices"
	"strings"
)

// slot is the part that a BIF variable plays in time.
type slot int

const (
	static     slot = iota // one value for a whole sequence
	firstSlice             // X0
	laterSlice             // Xt
	everySlice             // of a plain network, in which each row is a case of its own
)

// bifRole is the node that a variable stands for.
type bifRole struct {
	node    string
	slot    slot
	partner *bifVariable // in the other slice, if there is one
}

// sliceSuffixes are the ways to name a node in the first slice and in the second.
var sliceSuffixes = [][2]string{{"_0", "_t"}, {"_0", "_1"}, {"0", "t"}}

// roles tells a network of two slices from a plain one, whose variables all get the slot plain.
func (p *bifParser) roles(plain slot) (map[string]bifRole, error) {
	roles := p.pairs()
	if len(roles) == 0 || p.hasThirdSlice(roles) {
		for _, v := range p.variables {
			roles[v.name] = bifRole{node: v.name, slot: plain}
		}
		return roles, nil
	}
	laterSuffixes := []string{"_1"}
	for _, v := range p.variables {
		role := roles[v.name]
		if role.slot != laterSlice {
			continue
		}
		if !slices.Equal(v.states, role.partner.states) {
			return nil, fmt.Errorf("variables %q and %q are one node in two slices, but their states differ", role.partner.name, v.name)
		}
		if strings.HasSuffix(v.name, "t") {
			laterSuffixes = []string{"_t", "t"}
		}
	}
	for _, v := range p.variables {
		if roles[v.name].partner == nil {
			roles[v.name] = loneRole(v.name, laterSuffixes)
		}
	}
	p.keepStatic(roles)
	return roles, nil
}

// pairs gives roles to the variables that are in both slices.
func (p *bifParser) pairs() map[string]bifRole {
	roles := map[string]bifRole{}
	for _, suffixes := range sliceSuffixes {
		for _, first := range p.variables {
			stem, ok := strings.CutSuffix(first.name, suffixes[0])
			second := p.byName[stem+suffixes[1]]
			if ok && stem != "" && second != nil && roles[first.name].partner == nil {
				roles[first.name] = bifRole{stem, firstSlice, second}
				roles[second.name] = bifRole{stem, laterSlice, first}
			}
		}
	}
	return roles
}

// hasThirdSlice recognises a network that is unrolled already, as X_0, X_1 and X_2.
func (p *bifParser) hasThirdSlice(pairs map[string]bifRole) bool {
	return slices.ContainsFunc(p.variables, func(v *bifVariable) bool {
		stem, ok := strings.CutSuffix(v.name, "_2")
		return ok && pairs[stem+"_1"].slot == laterSlice
	})
}

// loneRole follows pyAgrum, which copies a variable that is named for the second slice into every later one.
func loneRole(name string, laterSuffixes []string) bifRole {
	for _, suffix := range laterSuffixes {
		stem, ok := strings.CutSuffix(name, suffix)
		if ok && stem != "" {
			return bifRole{node: stem, slot: laterSlice}
		}
	}
	return bifRole{node: name, slot: static}
}

// keepStatic undoes loneRole for a variable such as "weight" that something outside the second slice depends on.
func (p *bifParser) keepStatic(roles map[string]bifRole) {
	pending := slices.DeleteFunc(slices.Clone(p.variables), func(v *bifVariable) bool { return roles[v.name].slot == laterSlice })
	for i := 0; i < len(pending); i++ {
		for _, name := range pending[i].parents {
			if role := roles[name]; role.slot == laterSlice && role.partner == nil {
				roles[name] = bifRole{node: name, slot: static}
				pending = append(pending, p.byName[name])
			}
		}
	}
}
