package store_test

import (
	"context"
	"errors"
	"fmt"
	"log"

	"kith.example/kith.git/internal/curve"
	"kith.example/kith.git/internal/name"
	"kith.example/kith.git/store"
)

func Example() {
	ctx := context.Background()
	s, err := store.OpenTemporary(ctx, "", 1)
	if err != nil {
		log.Panic(err)
	}
	defer s.Close()

	tx := s.Begin(ctx)
	defer tx.Abort()
	tx.SetClasses([]string{"normal", "spam"}, nil)
	names, named := tx.WriteNames(), tx.WriteColumn(store.Named)
	labels, links := tx.WriteColumn(store.GivenLabels), tx.WriteEdges(store.Links)
	var hosts name.List
	for id, host := range []string{"a.example", "b.example"} {
		hosts.Add([]byte(host))
		named.Named(uint32(id), 1)
	}
	labels.Class(1, 1)
	err = errors.Join(names.Append(&hosts), links.Append([]curve.Key{curve.Arc(1, 0)}, nil),
		names.Close(), named.Close(), labels.Close(), links.Close(), tx.Commit())
	if err != nil {
		log.Panic(err)
	}

	counts := s.Snapshot().Counts()
	fmt.Println(counts.Nodes, counts.Arcs, counts.Given)
	fmt.Println(s.Snapshot().Lookup([]byte("b.example")))
	// Output:
	// 2 1 [0 1]
	// 1 true <nil>
}
