// Package partition keeps disjoint sets of numbers (union-find).
package partition

// Classes is a partition of 0 to n-1. A class is known by its least member.
type Classes []int32

// New puts each of n numbers in a class of its own.
func New(n int) Classes {
	c := make(Classes, n)
	for i := range c {
		c[i] = int32(i)
	}
	return c
}

// Of returns the class of i.
func (c Classes) Of(i int) int {
	for int(c[i]) != i {
		c[i] = c[c[i]]
		i = int(c[i])
	}
	return i
}

// Join merges the classes of i and j.
func (c Classes) Join(i, j int) {
	i, j = c.Of(i), c.Of(j)
	c[max(i, j)] = int32(min(i, j))
}

// Members lists each class, in order of their least members.
func (c Classes) Members() [][]int {
	var lists [][]int
	place := make([]int, len(c))
	for i := range c {
		if c.Of(i) == i {
			place[i], lists = len(lists), append(lists, nil)
		}
		lists[place[c.Of(i)]] = append(lists[place[c.Of(i)]], i)
	}
	return lists
}
