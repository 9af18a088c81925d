package propagate

import (
	"math"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"

	"kith.example/kith.git/propagate/analysis"
	"kith.example/kith.git/propagate/model"
	"kith.example/kith.git/shard"
)

// tally counts, for each round and node, the messages that name each class.
type tally map[[3]int]int

func (p *problem) tap(t *testing.T, s Settings) tally {
	var mu sync.Mutex
	sent := tally{}
	s.Tap = func(round int, tile *shard.Tile, at []uint16, classes []uint8) {
		mu.Lock()
		defer mu.Unlock()
		for i, class := range classes {
			sent[[3]int{round, tile.First + int(at[i]), int(class)}]++
		}
	}
	p.solve(t, s)
	return sent
}

// vote runs the rule of sections 2.4 and 4.3: a node sends its prior unless
// another class wins among its other neighbours by the round's lead.
func (p *problem) vote(leads []int) tally {
	around, sent, messages := p.neighbours(), tally{}, map[link]int{}
	for round := range len(leads) + 1 {
		next := map[link]int{}
		for v := range around {
			for u := range around[v] {
				votes := make([]int, p.classes)
				for w := range around[v] {
					if w != u && round > 0 {
						votes[messages[link{w, v}]]++
					}
				}
				prior := int(p.facts[v].Guess)
				choice := prior
				for i := range votes {
					rival := (int(p.facts[v].Draw)*p.classes/256 + i) % p.classes
					if round > 0 && votes[rival]-votes[prior] >= leads[round-1] && votes[rival] > votes[choice] {
						choice = rival
					}
				}
				next[link{v, u}] = choice
				sent[[3]int{round, v, choice}]++
			}
		}
		messages = next
	}
	return sent
}

func (p *problem) meanDegree() (degree float64) {
	for _, around := range p.neighbours() {
		degree += float64(len(around))
	}
	return degree / float64(len(p.facts))
}

// paperLeads follows the recursion of section 2.4 term by term.
func paperLeads(degree, beta, gamma float64, rounds int) (leads []int) {
	binomial := func(d, j int, q float64) float64 {
		all, _ := math.Lgamma(float64(d + 1))
		some, _ := math.Lgamma(float64(j + 1))
		rest, _ := math.Lgamma(float64(d - j + 1))
		return math.Exp(all-some-rest) * math.Pow(q, float64(j)) * math.Pow(1-q, float64(d-j))
	}
	for p := gamma; len(leads) < rounds; {
		q := beta*p + (1-beta)*(1-p)
		lead := int(math.Log((1-gamma)/gamma)/math.Log((1-q)/q)+1e-9) + 1
		leads, p = append(leads, lead), 0
		for d, poisson := 0, math.Exp(-degree); d < 100; d, poisson = d+1, poisson*degree/float64(d+1) {
			p += poisson * gamma
			for j := (d + lead + 1) / 2; j <= d; j++ {
				p += poisson * ((1-gamma)*binomial(d, j, q) - gamma*binomial(d, j, 1-q))
			}
		}
	}
	return leads
}

func expectSameVotes(t *testing.T, got, want tally) {
	t.Helper()
	for key, count := range want {
		if got[key] != count {
			t.Fatalf("in round %d node %d names class %d in %d messages, want %d", key[0], key[1], key[2], got[key], count)
		}
	}
}

func TestSMPEqualsThePapersRuleBitForBit(t *testing.T) {
	for _, c := range []struct{ beta, gamma float64 }{{0.7, 0.3}, {0.6, 0.1}, {0.9, 0.45}, {1, 0.2}} {
		p := planted(3, 2, 700, 4000, c.beta, c.gamma)
		got := p.tap(t, Settings{Model: model.Symmetric(classNames(2), c.beta, c.gamma), Code: SMP, Rounds: 5})
		expectSameVotes(t, got, p.vote(paperLeads(p.meanDegree(), c.beta, c.gamma, 4)))
	}
}

func TestVoteEqualsThePapersRule(t *testing.T) {
	for _, m := range []*model.Model{model.Symmetric(classNames(3), 0.6, 0.4), model.Symmetric(classNames(8), 0.5, 0.5), model.Symmetric(classNames(40), 0.5, 0.2)} {
		p := planted(4, len(m.Classes), 700, 4000, m.Links[0].Matrix[0][0], 1-m.Confusion[0][0])
		var leads []int
		for vote := range (analysis.Graph{Model: m, Links: []analysis.Links{{Type: "mutual", Mean: p.meanDegree()}}}).Votes() {
			if leads = append(leads, vote.Lead); len(leads) == 3 {
				break
			}
		}
		expectSameVotes(t, p.tap(t, Settings{Model: m, Code: SMP, Rounds: 4}), p.vote(leads))
	}
}

func TestLevelsEqualTheNaiveVersion(t *testing.T) {
	const rounds = 3
	rng := rand.New(rand.NewPCG(5, 5))
	p, m := planted(5, 2, 500, 2500, 0.7, 0.3).mixEvidence(rng), randomModel(rng, 2)
	around := p.neighbours()
	for _, code := range []Code{SMP, 2, 3, 4, 8} {
		g, e := p.open(t, 1)
		in := &inference{Settings: Settings{Model: m, Code: code}, rows: newRows(2), graph: g, evidence: e, tuning: model.Tuning{Strength: 1}}
		must(0, in.setUp(t.Context()))
		schedule, values := in.code.(*levelCode).schedule, map[link]float64{}
		field := func(v, skipped int) float64 {
			sum := math.Log2(p.likelihood(m, v, 1) / p.likelihood(m, v, 0))
			for u := range around[v] {
				if u != skipped {
					sum += values[link{u, v}]
				}
			}
			return sum
		}
		for round := range rounds {
			levels, next := schedule.at(round), map[link]float64{}
			for v := range around {
				for u, kind := range around[v] {
					next[link{u, v}] = levels.Values[slices.Index([]string{"out", "in", "mutual"}, kind)][levels.Cuts.Symbol(field(u, v))]
				}
			}
			values = next
		}
		got, _ := p.solve(t, Settings{Model: m, Code: code, Rounds: rounds})
		// Rounding may put a field on the other side of one of 255 cuts.
		within := map[bool]float64{false: 1e-5, true: 5e-3}[code == 8]
		var want [][]float64
		for v := range around {
			odds := math.Exp2(-field(v, -1)) * m.Shares[0] / m.Shares[1]
			want = append(want, []float64{1 - 1/(1+odds), 1 / (1 + odds)})
		}
		expectClose(t, got, want, within)
	}
}

func TestPackedCodesLearnWhereLinkedNodesDiffer(t *testing.T) {
	p := planted(6, 2, 5000, 40000, 0.2, 0.3)
	for _, code := range []Code{SMP, 2} {
		got, _ := p.solve(t, Settings{Model: model.Symmetric(classNames(2), 0.2, 0.3), Code: code, Rounds: 4})
		if wrong := p.nodeError(got); wrong > 0.02 {
			t.Errorf("%s leaves %.3f wrong", code, wrong)
		}
	}
}

func TestGradedMessagesApproachBP(t *testing.T) {
	p := planted(5, 5, 3000, 15000, 0.6, 0.45)
	s := Settings{Model: model.Symmetric(classNames(5), 0.6, 0.45), Code: BP, Rounds: 4}
	exact, _ := p.solve(t, s)
	last := 1.0
	for _, s.Code = range []Code{2, 3, 4, 8} {
		got, _ := p.solve(t, s)
		var distance float64
		for i := range got {
			distance += math.Abs(float64(got[i]-exact[i])) / float64(len(got))
		}
		if distance > 0.7*last || p.nodeError(got) > p.nodeError(exact)+0.02 {
			t.Errorf("%v: %.4f from BP after %.4f, and %.3f wrong against %.3f", s.Code, distance, last, p.nodeError(got), p.nodeError(exact))
		}
		last = distance
	}
	if last > 1e-3 {
		t.Errorf("eight bits are %v from BP", last)
	}
}
