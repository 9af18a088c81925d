package explain_test

import (
	"fmt"

	"kith.example/kith.git/pipeline/explain"
)

func ExampleExplanation_String() {
	fmt.Print(&explain.Explanation{
		Node: "shop.example", Run: 3, Method: "bp", Label: "spam", Source: "predicted",
		Probabilities: map[string]float32{"normal": 0.2, "spam": 0.8},
		Evidence: &explain.Evidence{
			For: "spam", Against: "normal", Total: 2,
			Parts: []explain.Part{{Name: "base rate", Value: -2}, {Name: "in links", Value: 4}},
		},
	})
	// Output:
	// node   shop.example
	// label  spam (predicted): spam 0.8, normal 0.2
	// prior  none
	// run    3 (bp)
	//
	// For spam against normal, in bits; each bit doubles the odds:
	//   base rate   -2.000
	//   in links    +4.000
	//   total       +2.000
}
