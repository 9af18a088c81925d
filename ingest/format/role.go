package format

import (
	"slices"
	"strconv"
	"strings"
)

// role is a job that a column does for a reader.
type role struct {
	flag   string                  // the option that picks the column
	pick   string                  // its value
	titled func(title string) bool // whether a title surely names such a column
	holds  holding
	// loose says that the pick may be meant for another input, since one option
	// serves labels, priors and features.
	loose bool
}

// holding is what the cells of a role's column are.
type holding uint8

const (
	holdsNodes holding = iota
	holdsClasses
	holdsNumbers
)

func titledAny(words map[string]bool) func(string) bool {
	return func(title string) bool { return words[titleKey(title)] }
}

// titledEnd matches source, src_id and FromNodeId, but not source_count or start1.
func titledEnd(words map[string]bool) func(string) bool {
	return func(title string) bool {
		parts := tokens(title)
		others := slices.DeleteFunc(slices.Clone(parts), func(t string) bool { return nodeWords[t] || t == "link" })
		if len(others) != 1 || strings.ContainsAny(title, "0123456789") {
			return false
		}
		for w := range words {
			if rest, ok := strings.CutPrefix(others[0], w); ok && (rest == "" || nodeWords[rest]) {
				return true
			}
		}
		return false
	}
}

func (p Picks) source() role {
	return role{flag: "--src-column", pick: p.Src, titled: titledEnd(sourceWords)}
}

func (p Picks) target() role {
	return role{flag: "--dst-column", pick: p.Dst, titled: titledEnd(targetWords)}
}

func (p Picks) weight() role {
	r := role{flag: "--weight-column", titled: titledAny(weightWords), holds: holdsNumbers}
	if p.Weight != noColumn {
		r.pick = p.Weight
	}
	return r
}

func (p Picks) node() role {
	return role{flag: "--node-column", pick: p.Node, titled: titledAny(nodeWords), loose: true}
}

func (p Picks) class() role {
	return role{flag: "--class-column", pick: p.Class, titled: titledAny(classWords), holds: holdsClasses}
}

// position returns the column that is picked by its number, or -1.
func (r role) position() int {
	if n, err := strconv.Atoi(r.pick); err == nil && n > 0 {
		return n - 1
	}
	return -1
}

// pickedIn returns the column of a header that is picked by its title, or -1.
func (r role) pickedIn(header []string) int {
	if r.pick == "" || r.position() >= 0 {
		return -1
	}
	if i := slices.Index(header, r.pick); i >= 0 {
		return i
	}
	return slices.IndexFunc(header, func(title string) bool { return strings.EqualFold(title, r.pick) })
}
