package main

import "log"

// The paper's recursion predicts how the error falls, round by round.
func Example() {
	root := newRoot()
	root.SetArgs([]string{"analyze", "--rounds", "2"})
	if err := root.Execute(); err != nil {
		log.Fatal(err)
	}
	// Output:
	// One-bit messages, the paper's symmetric recursion
	//
	// round  edge error  node error  lead
	// 0      0.3000      0.3000      3
	// 1      0.2015      0.2015      2
	// 2      0.1241      0.1241      2
}
