package format

import (
	"regexp"
	"strings"

	"kith.example/kith.git/internal/table"
)

// konectBanner is the first comment of a KONECT file: its structure, then its kind of weights.
var konectBanner = regexp.MustCompile(`^(sym|asym|bip)\s+(unweighted|positive|dynamic|\w*weighted|\w*signed)\b`)

func isKONECT(g *graphFile) bool { return konectBanner.MatchString(g.banner) }

// openKONECT reads "src dst [weight [time]]".
func openKONECT(g *graphFile) (table.Parser, error) {
	switch {
	case strings.HasPrefix(g.banner, "bip"):
		return table.Parser{}, g.Errorf(1, "the graph is bipartite and numbers each side from 1, so one id means two nodes; give the sides distinct names")
	case strings.HasPrefix(g.banner, "sym"):
		g.declareUndirected()
	}
	return g.fixedEdgeList().parser(), nil
}
