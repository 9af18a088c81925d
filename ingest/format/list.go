package format

import (
	"bytes"
	"context"
	"fmt"
	"net/netip"
	"slices"

	"kith.example/kith.git/internal/fault"
	"kith.example/kith.git/internal/name"
	"kith.example/kith.git/internal/table"
)

// List reads a blocklist or an allowlist, whose entries all have one class. An
// entry is never folded into its registered domain, which would cover more.
func (r *Reader) List(ctx context.Context, class string, sources []string, emit func(worker int, batch *Labels) error) ([]Report, error) {
	id, err := r.classes.spell(class)
	if err != nil {
		return nil, fault.Usage.Errorf("--list: %w", err)
	}
	if id == NoLabel {
		return nil, fault.Usage.Errorf("--list wants CLASS=FILE, and %q is no class", class)
	}
	rules := r.nodeRules
	rules.Level = min(rules.Level, name.Host)
	batches := make(perWorker[Labels], r.threads)
	return r.readText(ctx, "list", sources, func(f *file) (table.Parser, error) {
		s, column, err := f.openList()
		if err != nil {
			return table.Parser{}, err
		}
		return table.Parser{Parse: func(worker int, rows *table.Rows) error {
			b := batches.of(worker)
			b.reset(f)
			for rows.Next() {
				before := b.Nodes.Len()
				err := s.checkWidth(&rows.Row, column+1)
				if err == nil && !s.isHeader(&rows.Row) {
					err = addEntries(&b.Nodes, rules, rows.Cells[column])
				}
				if err != nil {
					b.Nodes.Refs = b.Nodes.Refs[:before]
					rows.Reject(err)
				} else if b.Nodes.Len() == before {
					rows.Dismiss()
				}
				for i := before; i < b.Nodes.Len(); i++ {
					b.record(i, rows.Line, 1)
					b.Class = append(b.Class, id)
				}
			}
			if len(b.Class) > 0 {
				r.classes.count(f.use, id, int64(len(b.Class)), f.at(0))
			}
			return deliver(emit, worker, b, len(b.Class), rows)
		}}, nil
	})
}

// openList reads a table by its column of hosts, and any other list by whole lines.
func (f *file) openList() (s *sheet, column int, err error) {
	lines := slices.DeleteFunc(f.sampleLines(), isFilterComment)
	isTable := f.Columns != nil || table.IsJSON(f.firstLine()) || f.chooseSeparator().char != ' ' &&
		!slices.ContainsFunc(lines, func(line []byte) bool {
			_, sunk := cutSink(line)
			return sunk || bytes.HasPrefix(line, []byte("||")) || bytes.ContainsRune(line, '#') && !bytes.Contains(line, []byte("://"))
		})
	if !isTable {
		f.Format = "list"
		if nodeWords[titleKey(string(f.firstLine()))] && kindOf(string(f.firstLine())) != address {
			f.skipLine()
		}
		return &sheet{file: f}, 0, nil
	}
	if s, column, err = f.openNodes(); err != nil {
		return nil, 0, err
	}
	isAddress := func(cell string) bool { return kindOf(cell) == address }
	if f.options.Columns.Node == "" && s.mostly(column, looksNumeric) { // as in "rank,domain"
		for other := range s.width {
			if s.mostly(other, isAddress) {
				column, s.taken = other, []int{other}
				break
			}
		}
	}
	s.leaveRest()
	return s, column, nil
}

func isFilterComment(line []byte) bool {
	return line[0] == '!' || line[0] == ';' || bytes.HasPrefix(line, []byte("[Adblock"))
}

// cutSink takes the address off a line of a hosts file.
func cutSink(line []byte) (names []byte, ok bool) {
	first, rest := table.CutField(line)
	if len(rest) == 0 || rest[0] == '#' {
		return line, false
	}
	if _, err := netip.ParseAddr(string(first)); err != nil && string(first) != "0" {
		return line, false
	}
	return rest, true
}

// ownNames are what every hosts file says about its own machine.
var ownNames = wordSet("localhost localhost.localdomain local broadcasthost 0.0.0.0")

// addEntries appends the entries of a line: "a.example", "*.a.example",
// "||a.example^" or "0.0.0.0 a.example b.example", with or without a comment.
func addEntries(list *name.List, rules name.Rules, line []byte) error {
	if len(line) == 0 {
		return name.ErrEmpty
	}
	if isFilterComment(line) {
		return nil
	}
	line, hostsFile := cutSink(line)
	for len(line) > 0 && line[0] != '#' {
		var entry []byte
		entry, line = table.CutField(line)
		if i := bytes.IndexByte(entry, '#'); i >= 0 && !bytes.ContainsRune(entry, '/') && !bytes.Contains(entry, []byte("##")) {
			entry, line = entry[:i], nil
		}
		if !hostsFile && len(line) > 0 && line[0] != '#' {
			return fmt.Errorf("%.60q is followed by more; a list has one entry on a line, or is a hosts file", entry)
		}
		if hostsFile && (ownNames[string(entry)] || bytes.HasPrefix(entry, []byte("ip6-"))) {
			continue
		}
		if err := addEntry(list, rules, entry); err != nil {
			return err
		}
	}
	return nil
}

func addEntry(list *name.List, rules name.Rules, entry []byte) error {
	entry = bytes.Trim(entry, `",;`)
	if host, ok := bytes.CutPrefix(entry, []byte("||")); ok {
		entry = bytes.TrimSuffix(host, []byte("^"))
	}
	entry = bytes.TrimPrefix(bytes.TrimPrefix(entry, []byte("*")), []byte("."))
	if !bytes.Contains(entry, []byte("://")) && bytes.ContainsAny(entry, "*^$|#") {
		return fmt.Errorf("%.60q is a pattern, and a list takes only domains", entry)
	}
	return addName(list, rules, entry)
}
