package eval

import "math"

// Ranking scores how well one class, the positive, is ranked above the rest.
// It takes rows in falling order of score, and treats equal scores as one step.
type Ranking struct {
	// Precision is the least precision at which Ranked.Recall is read.
	Precision float64

	score               float32 // of the step under way
	positive, negative  side
	precisions          float64 // summed over the positives
	recalled, threshold float64
}

// side holds the sums of the positives or of the negatives. A row's place is
// the weight of the other side's rows above it, with half of those beside it.
type side struct {
	rows              float64
	step, stepSquares float64 // weights and their squares in the step under way
	above             float64 // weights in the steps before
	places            float64
	moments           [3]float64 // sums of weight² × place^i
}

// Ranked are the scores of a Ranking.
type Ranked struct {
	AUC Score `json:"auc"`
	// AUCError is the standard error of the AUC by DeLong's method.
	AUCError         Score `json:"auc_standard_error"`
	AveragePrecision Score `json:"average_precision"`
	// Recall is the highest that any threshold reaches at the precision asked for.
	Recall Score `json:"recall_at_precision"`
	// Threshold is the lowest score among the rows that give that recall.
	Threshold Score `json:"threshold_at_precision"`
}

// Add takes the next row. Its score is no higher than the last one's.
func (r *Ranking) Add(score float32, positive bool, weight float64) {
	if weight == 0 {
		return
	}
	if score != r.score {
		r.endStep()
		r.score = score
	}
	s := &r.negative
	if positive {
		s = &r.positive
	}
	s.rows++
	s.step += weight
	s.stepSquares += float64(weight * weight)
}

func (r *Ranking) endStep() {
	p, n := &r.positive, &r.negative
	hits, misses := p.above+p.step, n.above+n.step
	if p.step > 0 {
		precision := hits / (hits + misses)
		r.precisions += float64(p.step * precision)
		if precision >= r.Precision {
			r.recalled, r.threshold = hits, float64(r.score)
		}
	}
	ofPositives, ofNegatives := (n.above+misses)/2, (p.above+hits)/2
	p.endStep(ofPositives)
	n.endStep(ofNegatives)
}

func (s *side) endStep(place float64) {
	s.places += float64(s.step * place)
	s.moments[0] += s.stepSquares
	s.moments[1] += float64(s.stepSquares * place)
	s.moments[2] += float64(s.stepSquares * place * place)
	s.above += s.step
	s.step, s.stepSquares = 0, 0
}

// variance returns this side's share of the variance of the AUC, times pairs².
func (s *side) variance() float64 {
	if s.rows < 2 {
		return math.NaN()
	}
	mean := s.places / s.above
	spread := s.moments[2] - float64(2*mean*s.moments[1]) + float64(mean*mean*s.moments[0])
	return max(spread, 0) * s.rows / (s.rows - 1)
}

// Scores ends the ranking.
func (r *Ranking) Scores() Ranked {
	r.endStep()
	pairs := r.positive.above * r.negative.above
	scores := Ranked{
		AUC:              ratio(r.negative.places, pairs),
		AUCError:         ratio(math.Sqrt(r.positive.variance()+r.negative.variance()), pairs),
		AveragePrecision: ratio(r.precisions, r.positive.above),
		Recall:           ratio(r.recalled, r.positive.above),
		Threshold:        Undefined(),
	}
	if r.recalled > 0 {
		scores.Threshold = Score(r.threshold)
	}
	return scores
}

// RankKey packs a row so that rising keys are the order that a Ranking takes.
// The score is not negative.
func RankKey(score float32, positive bool) uint32 {
	key := ^math.Float32bits(score) << 1
	if positive {
		key |= 1
	}
	return key
}

// AddKey is Add for a row packed by RankKey.
func (r *Ranking) AddKey(key uint32, weight float64) {
	r.Add(math.Float32frombits(^key>>1), key&1 == 1, weight)
}
