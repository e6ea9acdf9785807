package kernel

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/go-gota/gota/dataframe"
	"github.com/go-gota/gota/series"

	"github.com/dbnkit/dbn/dbnkit/internal/base/phrase"
)

// columnChecker has those of a frame's methods that take the names of columns, and cells call
// it in their place. Gota's own errors mostly do not say which name is unknown.
type columnChecker struct{ frame dataframe.DataFrame }

func checkColumns(frame dataframe.DataFrame) columnChecker { return columnChecker{frame} }

func namesColumns(method string) bool {
	_, found := reflect.TypeFor[columnChecker]().MethodByName(method)
	return found
}

// having returns the frame, or a failed one if it lacks a column.
func (c columnChecker) having(columns ...string) dataframe.DataFrame {
	known := c.frame.Names()
	for _, name := range columns {
		if c.frame.Err == nil && !slices.Contains(known, name) {
			return dataframe.DataFrame{Err: fmt.Errorf("unknown column %q %s", name, phrase.Choices(name, "columns", known))}
		}
	}
	return c.frame
}

func selectedNames(indexes dataframe.SelectIndexes) []string {
	if name, ok := indexes.(string); ok {
		return []string{name}
	}
	names, _ := indexes.([]string)
	return names
}

func (c columnChecker) Col(name string) series.Series { return c.having(name).Col(name) }

func (c columnChecker) Select(indexes dataframe.SelectIndexes) dataframe.DataFrame {
	return c.having(selectedNames(indexes)...).Select(indexes)
}

func (c columnChecker) Drop(indexes dataframe.SelectIndexes) dataframe.DataFrame {
	return c.having(selectedNames(indexes)...).Drop(indexes)
}

func (c columnChecker) Rename(newName, oldName string) dataframe.DataFrame {
	return c.having(oldName).Rename(newName, oldName)
}

func (c columnChecker) Filter(filters ...dataframe.F) dataframe.DataFrame {
	return c.FilterAggregation(dataframe.Or, filters...)
}

func (c columnChecker) FilterAggregation(rule dataframe.Aggregation, filters ...dataframe.F) dataframe.DataFrame {
	var names []string
	for _, filter := range filters {
		if filter.Colname != "" {
			names = append(names, filter.Colname)
		}
	}
	return c.having(names...).FilterAggregation(rule, filters...)
}

func (c columnChecker) Arrange(orders ...dataframe.Order) dataframe.DataFrame {
	var names []string
	for _, order := range orders {
		names = append(names, order.Colname)
	}
	return c.having(names...).Arrange(orders...)
}

func (c columnChecker) GroupBy(names ...string) *dataframe.Groups {
	if err := c.having(names...).Err; err != nil {
		return &dataframe.Groups{Err: err}
	}
	return c.frame.GroupBy(names...)
}

// groupChecker does the same for the groups of a frame, where an unknown name makes Gota panic.
type groupChecker struct{ groups *dataframe.Groups }

func checkGroups(groups *dataframe.Groups) groupChecker { return groupChecker{groups} }

func (c groupChecker) Aggregation(kinds []dataframe.AggregationType, names []string) dataframe.DataFrame {
	for _, group := range c.groups.GetGroups() {
		if checked := checkColumns(group).having(names...); checked.Err != nil {
			return checked
		}
	}
	return c.groups.Aggregation(kinds, names)
}
