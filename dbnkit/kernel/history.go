package kernel

import (
	"regexp"
	"slices"
	"strings"
)

// history is the code of the cells that have run. Cell n is at index n-1.
type history []string

// historyQuery is the content of a history_request.
type historyQuery struct {
	Access               string `json:"hist_access_type"`
	Session, Start, Stop int
	N                    int
	Pattern              string
	Unique, Output       bool
}

// onlySession numbers this run of the kernel. Earlier ones are not kept.
const onlySession = 1

var globToRegexp = strings.NewReplacer(`\*`, ".*", `\?`, ".")

func (h history) search(query historyQuery) content {
	pattern := regexp.MustCompile("(?s)^" + globToRegexp.Replace(regexp.QuoteMeta(query.Pattern)) + "$")
	entries := []any{}
	for i, code := range h {
		number := i + 1
		wanted := true
		switch query.Access {
		case "range":
			current := query.Session == 0 || query.Session == onlySession
			wanted = current && number >= query.Start && (query.Stop == 0 || number < query.Stop)
		case "search":
			repeated := query.Unique && slices.Contains(h[number:], code)
			wanted = !repeated && pattern.MatchString(code)
		}
		if wanted && query.Output {
			entries = append(entries, []any{onlySession, number, []any{code, nil}})
		} else if wanted {
			entries = append(entries, []any{onlySession, number, code})
		}
	}
	if query.N > 0 {
		entries = entries[max(0, len(entries)-query.N):]
	}
	return content{"history": entries}
}
