package format

import (
	"slices"
	"strings"
	"unicode"
)

// kind is what a cell looks like. Kinds are bits, so that a column has a set of them.
type kind uint8

const (
	blank   kind = 1 << iota // empty, or a word for a missing value
	number                   // or a date or a time
	address                  // a host name, a URL or a mail address
	term                     // a word that headers use, alone or in a compound
	word                     // any other text
)

// isKey reports whether a kind names a node and never a column.
func isKey(k kind) bool { return k&(number|address) != 0 }

func kindOf(cell string) kind {
	switch {
	case isMissing(cell):
		return blank
	case looksNumeric(cell):
		return number
	case strings.Contains(cell, "://"), strings.Contains(strings.Trim(cell, "."), ".") && !strings.Contains(cell, " ") && !isDottedTitle(cell):
		return address
	case slices.ContainsFunc(tokens(cell), func(t string) bool { return terms[t] }):
		return term
	}
	return word
}

// isDottedTitle reports whether a cell is a title in R's style, as source.id or node.1 is.
func isDottedTitle(cell string) bool {
	first, second, _ := strings.Cut(strings.ToLower(cell), ".")
	return (sourceWords[first] || targetWords[first] || first == "node" || first == "host") && (nodeWords[second] || looksNumeric(second))
}

func looksNumeric(cell string) bool {
	digits := strings.TrimLeft(cell, "+-.")
	return digits != "" && digits[0]-'0' <= 9 && strings.Trim(digits, "0123456789.,eE+-%:/TZ \u00a0\u202f") == ""
}

// isMissing reports whether a cell in a column of numbers stands for no value.
func isMissing(cell string) bool {
	return len(cell) <= 9 && (noLabelWords[strings.ToLower(cell)] || strings.EqualFold(cell, "none"))
}

// tokens splits FromNodeId, source_url or node1 into its words, in lower case.
func tokens(cell string) []string {
	var spaced strings.Builder
	lower := false
	for _, r := range cell[:min(len(cell), 64)] {
		if !unicode.IsLetter(r) || lower && unicode.IsUpper(r) {
			spaced.WriteByte(' ')
		}
		if lower = unicode.IsLower(r); unicode.IsLetter(r) {
			spaced.WriteRune(unicode.ToLower(r))
		}
	}
	return strings.Fields(spaced.String())
}

// titleKey reduces a column's title to its letters and digits, in lower case.
func titleKey(title string) string {
	return strings.Map(func(r rune) rune {
		if !unicode.IsLetter(r) && !unicode.IsDigit(r) {
			return -1
		}
		return unicode.ToLower(r)
	}, title)
}

func wordSet(words ...string) map[string]bool {
	set := map[string]bool{}
	for _, w := range strings.Fields(strings.Join(words, " ")) {
		set[w] = true
	}
	return set
}

// The words of headers, by what their columns hold.
const (
	sourceList      = "src source from start origin citing follower referrer referer"
	targetList      = "dst dest destination target tgt trg to end cited followee followed"
	nodeList        = "node nodeid nodename id vertex vertexid host hostid hostname domain url site website page name user userid account item entity key"
	classList       = "class label category verdict truth prediction predicted pred classname predictedclass predictedlabel"
	weightList      = "weight weights w count counts links nlinks numlinks linkcount n value freq frequency strength"
	probabilityList = "probability prob proba p score confidence spamicity"
	timeList        = "time timestamp ts date datetime year epoch created updated seen at when day"
)

var (
	sourceWords      = wordSet(sourceList)
	targetWords      = wordSet(targetList)
	nodeWords        = wordSet(nodeList)
	classWords       = wordSet(classList)
	weightWords      = wordSet(weightList)
	probabilityWords = wordSet(probabilityList)
	timeWords        = wordSet(timeList)
	// endTitles head the two ends of an arc, but could be names as well.
	endTitles = wordSet("u/v i/j x/y a/b v1/v2 n1/n2 left/right out/in linker/linked caller/callee",
		"sender/recipient sender/receiver von/nach quelle/ziel origen/destino")
	terms = func() map[string]bool {
		set := wordSet(sourceList, targetList, nodeList, classList, weightList, probabilityList,
			"nodes hosts link edge index idx column col type paper head tail parent child neighbor neighbour neighbors neighbours timestamp")
		for _, letter := range []string{"w", "n", "p"} { // n1 and p7 name nodes more often than columns
			delete(set, letter)
		}
		return set
	}()

	noLabelWords = func() map[string]bool {
		set := wordSet(`undecided ? - na n/a #n/a <na> nan null \n`)
		set[""] = true
		return set
	}()
)
