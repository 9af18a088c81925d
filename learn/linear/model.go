package linear

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"

	"kith.example/kith.git/learn/sample"
)

// Model is a trained regression.
type Model struct {
	encoder
	classes int
	weights []float64 // the outputs of each term, and last of the bias
	spreads []float32 // each term's root mean square over the training rows
}

// logitsOf sums the bias and the weighted terms.
func logitsOf(logits, weights []float64, entries []entry) {
	outputs := len(logits)
	copy(logits, weights[len(weights)-outputs:])
	if outputs == 1 {
		sum := logits[0]
		for _, e := range entries {
			sum += float64(weights[e.term] * float64(e.value))
		}
		logits[0] = sum
		return
	}
	for _, e := range entries {
		for output, weight := range weights[int(e.term)*outputs:][:outputs] {
			logits[output] += float64(weight * float64(e.value))
		}
	}
}

// Shape returns the dense columns that the model reads, and its classes.
func (m *Model) Shape() (width, classes int) { return len(m.dense), m.classes }

// Predict writes one probability for each class and row.
func (m *Model) Predict(rows sample.Matrix, p []float32) {
	var entries []entry
	logits := make([]float64, sample.Outputs(m.classes))
	for row := range rows.Rows {
		entries = m.encode(entries[:0], rows, row)
		logitsOf(logits, m.weights, entries)
		sample.Softmax(logits, p[row*m.classes:][:m.classes])
	}
}

// logOdds returns what one unit of a term, or the bias, adds to a class's score.
func (m *Model) logOdds(term, class int) float64 {
	outputs := sample.Outputs(m.classes)
	return sample.LogOdds(m.weights[term*outputs:][:outputs], class)
}

// Explain credits each column with its weighted terms.
func (m *Model) Explain(rows sample.Matrix, classes []int32) sample.Explanation {
	var entries []entry
	explained := sample.NewExplanation(rows, true)
	for row, class := range classes {
		entries = m.encode(entries[:0], rows, row)
		for _, e := range entries {
			explained.Row(row)[min(int(m.terms[e.term].Column), rows.Width)] += float32(m.logOdds(int(e.term), int(class)) * float64(e.value))
		}
	}
	return explained
}

// Importance returns each column's share in the typical size of the weighted terms.
func (m *Model) Importance() []sample.Share {
	sizes := map[int]float64{}
	for i, t := range m.terms {
		for class := range m.classes {
			sizes[int(t.Column)] += float64(math.Abs(m.logOdds(i, class)) * float64(m.spreads[i]))
		}
	}
	return sample.Fractions(sizes)
}

type modelJSON struct {
	Classes int       `json:"classes"`
	Width   int       `json:"dense_columns"`
	Terms   []term    `json:"terms"`
	Spreads []float32 `json:"spreads"`
	Weights []float64 `json:"weights"`
}

// MarshalJSON writes all that a prediction or an explanation needs.
func (m *Model) MarshalJSON() ([]byte, error) {
	return json.Marshal(modelJSON{m.classes, len(m.dense), m.terms, m.spreads, m.weights})
}

// UnmarshalJSON reads a model, and refuses one that is not whole and sound.
func (m *Model) UnmarshalJSON(text []byte) error {
	var saved modelJSON
	if err := json.Unmarshal(text, &saved); err != nil {
		return err
	}
	if err := saved.check(); err != nil {
		return fmt.Errorf("linear model: %w", err)
	}
	*m = Model{newEncoder(saved.Width, saved.Terms), saved.Classes, saved.Weights, saved.Spreads}
	return nil
}

func (saved *modelJSON) check() error {
	const maxWidth = 1 << 20
	rows := len(saved.Terms) + 1
	switch {
	case saved.Classes < 2:
		return errors.New("it needs two classes or more")
	case saved.Width < 0 || saved.Width > maxWidth:
		return fmt.Errorf("it may have 0 to %d dense columns", maxWidth)
	case len(saved.Spreads) != len(saved.Terms) || len(saved.Weights)%rows != 0 || len(saved.Weights)/rows != sample.Outputs(saved.Classes):
		return errors.New("its weights or spreads do not fit its terms and classes")
	case slices.Min(saved.Weights) < -math.MaxFloat32 || slices.Max(saved.Weights) > math.MaxFloat32:
		return errors.New("a weight is too large")
	}
	for i, t := range saved.Terms {
		indicator := (t.Kind == missing || t.Kind == category) && int(t.Column) < saved.Width
		if !indicator && (t.Kind != number || t.Scale <= 0) {
			return fmt.Errorf("term %d is neither a number with a scale nor a dense column's category or missing value", i)
		}
	}
	return nil
}
