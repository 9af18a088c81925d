package model

// Tuning holds the departures from the paper that real graphs need.
type Tuning struct {
	// A node's incoming log-messages are scaled by Strength / degree^Decay,
	// because short cycles count the same evidence many times.
	Strength float64 `json:"strength"`
	Decay    float64 `json:"decay"`
}
