package learn

import "testing"

func TestFaintHomophilyIsWatchedClosely(t *testing.T) {
	// Between two priors, so many in a thousand of a million ends agree.
	survey := func(agreeing int64) *Survey {
		same, other, s := 1000*agreeing, 1000*(1000-agreeing), new(Survey)
		ends := make([]int64, 25)
		ends[2*5+2], ends[2*5+3], ends[3*5+2], ends[3*5+3] = same, other, other, same
		s.homophily(ends, 5, []string{"normal", "spam"}, "out")
		return s
	}
	for agreeing, drifted := range map[int64]bool{530: false, 528: false, 526: true} {
		if why := survey(530).drift(survey(agreeing)); (why != "") != drifted {
			t.Errorf("from 530 to %d: %q", agreeing, why)
		}
	}
}
