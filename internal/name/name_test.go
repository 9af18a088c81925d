package name_test

import (
	"bytes"
	"cmp"
	"fmt"
	"math/big"
	"math/rand/v2"
	"strings"
	"testing"

	"kith.example/kith.git/internal/name"
)

func Example() {
	var list name.List
	for _, spelling := range []string{"42", "007", "HTTP://WWW.Bücher.example:80/"} {
		if err := (name.Rules{}).Add(&list, []byte(spelling)); err != nil {
			fmt.Println(err)
		}
	}
	for i, ref := range list.Refs {
		fmt.Println(list.At(i), ref.IsNumber())
	}
	// Output:
	// 42 true
	// 007 false
	// www.xn--bcher-kva.example false
}

func TestRules(t *testing.T) {
	host, domain := name.Rules{Level: name.Host}, name.Rules{Level: name.Domain}
	for _, c := range []struct {
		rules    name.Rules
		in, want string
	}{
		{name.Rules{}, "A.Example.", "a.example"},
		{name.Rules{}, "A_b.Example:8080", "a_b.example:8080"},
		{name.Rules{}, "bu\u0308cher.example", "xn--bcher-kva.example"},
		{name.Rules{}, "https://A.example:443", "a.example"},
		{name.Rules{}, "HTTP://A.example/Page#Part", "http://a.example/Page#Part"},
		{name.Rules{}, "http://[::1]:8080/", "[::1]:8080"},
		{name.Rules{}, "Alice", "Alice"},
		{name.Rules{}, "NA", "NA"},
		{name.Rules{}, "John F. Kennedy", "John F. Kennedy"},
		{name.Rules{}, "Bob@A.example", "Bob@A.example"},
		{name.Rules{}, "10.1000/ABC", "10.1000/ABC"},
		{name.Rules{}, "odd .a.example", "odd .a.example"},
		{name.Rules{}, "Odd,A.example", "odd,a.example"},
		{name.Rules{Exact: true}, "http://A.example/", "http://A.example/"},
		{name.Rules{Exact: true}, "Bücher.example.", "Bücher.example."},
		{name.Rules{Reversed: true}, "example.a.www", "www.a.example"},
		{name.Rules{Reversed: true}, "Example.a:81", "a.example:81"},
		{host, "https://me@WWW.a.example:81/x?y", "www.a.example:81"},
		{host, "a.example/x", "a.example"},
		{domain, "https://x.y.a.example:81/x", "a.example"},
		{domain, "www.example.co.uk", "example.co.uk"},
		{domain, "gov.uk", "gov.uk"},
		{domain, "http://192.0.2.1/x", "192.0.2.1"},
	} {
		if got := string(c.rules.Append(nil, []byte(c.in))); got != c.want {
			t.Errorf("%+v: %q gives %q, want %q", c.rules, c.in, got, c.want)
		}
	}
}

func TestTwinsAndDomains(t *testing.T) {
	for in, want := range map[string]string{
		"a.example": "www.a.example", "www.a.example:81": "a.example:81", "alice": "", "192.0.2.1": "", "http://a.example/x": "",
	} {
		if got, ok := name.AppendTwin(nil, []byte(in)); string(got) != want || ok != (want != "") {
			t.Errorf("the twin of %q is %q, want %q", in, got, want)
		}
	}
	for in, want := range map[string]string{"http://x.a.example/p": "a.example", "x.a.example:81": "a.example", "alice": "alice", "7": "7"} {
		if got := name.RegisteredDomain([]byte(in)); string(got) != want {
			t.Errorf("the domain of %q is %q, want %q", in, got, want)
		}
	}
}

func TestPlainPrefixAtEveryByteAndPlace(t *testing.T) {
	for c := range 256 {
		for at := range 19 {
			text, want := bytes.Repeat([]byte("a"), 19), at
			if text[at] = byte(c); c < 128 && strings.ContainsRune("abcdefghijklmnopqrstuvwxyz0123456789.-_`", rune(c)) {
				want = len(text)
			}
			if got := name.PlainPrefix(text); got != want {
				t.Fatalf("%q: got %d, want %d", text, got, want)
			}
		}
	}
}

func outputOrder(a, b string) int {
	whole := func(s string) *big.Int {
		if n, ok := new(big.Int).SetString(s, 10); ok && n.Sign() >= 0 && n.String() == s {
			return n
		}
		return nil
	}
	switch x, y := whole(a), whole(b); {
	case x != nil && y != nil:
		return x.Cmp(y)
	case x != nil:
		return -1
	case y != nil:
		return 1
	}
	return cmp.Compare(a, b)
}

func TestKeysSortInOutputOrderAndReadBack(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	names := []string{"0", "00", "255", "256", "9223372036854775807", "9223372036854775808", "18446744073709551616", "-1", "+1"}
	for range 200 {
		text := make([]byte, 1+random.IntN(24))
		for i := range text {
			text[i] = "01234567890123456789012345678a"[random.IntN(30)]
		}
		names = append(names, string(text))
	}
	for _, a := range names {
		var list name.List
		key := name.AppendKey(nil, []byte(a))
		list.AddKey(key)
		if list.At(0) != a || !bytes.Equal(list.AppendKey(nil, 0), key) || list.Hash(0) != name.Hash([]byte(a)) {
			t.Fatalf("%q comes back as %q", a, list.At(0))
		}
		for _, b := range names {
			if bytes.Compare(key, name.AppendKey(nil, []byte(b))) != outputOrder(a, b) {
				t.Fatalf("%q and %q are out of order", a, b)
			}
		}
	}
}

// Output is read again as input, so a normalised name must stay as it is.
func FuzzNormalisingTwiceChangesNothing(f *testing.F) {
	for _, seed := range []string{"HTTP://u@Bücher.example:80/x", "a.example.", "a。example", "x://a", "1.2/"} {
		f.Add(seed, uint8(0))
	}
	f.Fuzz(func(t *testing.T, text string, level uint8) {
		rules := name.Rules{Level: name.Level(level % 3)}
		once := rules.Append(nil, []byte(text))
		if twice := rules.Append(nil, once); !bytes.Equal(once, twice) || len(once) == 0 && text != "" {
			t.Fatalf("%q gives %q and then %q", text, once, twice)
		}
		name.RegisteredDomain(once)
		name.AppendTwin(nil, once)
	})
}
