//go:build linux

package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// A section is one table. Its cases share a folder, which starts empty.
type section struct {
	title   string
	real    string  // the folder of a real data set that all its cases need
	disk    float64 // bytes that it needs
	ballast bool
	cases   []benchmark
}

// A benchmark is a case, or an input of other cases if it has no name.
//
// Its commands are lines of bash. In them {4e6} is that number over --shrink, and
// {store} is the file or folder of that name, which the case that makes it has then
// made. What a try makes, and anything named out*, goes before the next try.
type benchmark struct {
	name, makes string
	setup, run  string // only run is timed
	// rounds, if set, are two values of $ROUNDS, and the case's time is that of one round.
	rounds [2]int
	// part, if set, takes the time of one stage from another case, and runs nothing.
	part    *part
	twice   bool   // at least, since the first try may have to lay the graph out, or find fresh pages
	rows    string // arcs or rows, written as in a command
	limit   limit
	targets []target
}

// part is a stage whose time kith prints, over the number of its rounds.
type part struct {
	of, stage string
	rounds    float64
}

// stage returns a case for one stage of c.
func (c benchmark) stage(name, stage string, rounds float64, targets ...target) benchmark {
	return benchmark{name: name, part: &part{c.name, stage, rounds}, rows: c.rows, targets: targets}
}

func (b *bench) timePart(p *part) (usage, error) {
	whole := b.result(p.of)
	if whole.err != nil {
		return usage{}, whole.err
	}
	match := regexp.MustCompile(`(?m)^` + p.stage + `: ([\d.]+) s$`).FindStringSubmatch(whole.remarks)
	if match == nil {
		return usage{}, fmt.Errorf("%q printed no time for %q", p.of, p.stage)
	}
	seconds, err := strconv.ParseFloat(match[1], 64)
	return usage{seconds: seconds / p.rounds, peak: whole.peak}, err
}

// result is the best time of a case, and what goes with it.
type result struct {
	usage
	rows    float64
	limit   float64 // seconds
	against string  // what the limit is
	met     []verdict
	err     error
}

type bench struct {
	options
	ctx                     context.Context
	sections                []section
	work                    string
	env                     []string
	ballast                 *ballast
	y, memoryRate, diskRate float64
	results                 map[string]*result // by the case's name
	made                    map[string]error   // by the file's name
	met, missed, failed     int
}

// clear empties the folder of the cases.
func (b *bench) clear() error {
	b.made = map[string]error{}
	return errors.Join(os.RemoveAll(b.work), os.Mkdir(b.work, 0o777))
}

func (b *bench) find(matches func(benchmark) bool) (benchmark, bool) {
	for _, s := range b.sections {
		if i := slices.IndexFunc(s.cases, matches); i >= 0 {
			return s.cases[i], true
		}
	}
	return benchmark{}, false
}

var placeholder = regexp.MustCompile(`\{[\w.-]+\}`)

// expand fills in a command's placeholders, and makes the inputs that they name.
func (b *bench) expand(line string) (_ string, err error) {
	line = placeholder.ReplaceAllStringFunc(line, func(text string) string {
		text = strings.Trim(text, "{}")
		if size, notSize := strconv.ParseFloat(text, 64); notSize == nil {
			return strconv.Itoa(int(math.Ceil(size / b.shrink)))
		}
		if err == nil {
			err = b.need(text)
		}
		return text
	})
	return line, err
}

func (b *bench) need(file string) error {
	if _, tried := b.made[file]; !tried {
		c, found := b.find(func(c benchmark) bool { return c.makes == file })
		if !found {
			return fmt.Errorf("no case makes %s", file)
		}
		b.measure(c)
	}
	if err := b.made[file]; err != nil {
		return fmt.Errorf("%s is missing: %w", file, err)
	}
	return nil
}

// result runs the case of that name, unless it has run.
func (b *bench) result(name string) *result {
	if r := b.results[name]; r != nil {
		return r
	}
	c, found := b.find(func(c benchmark) bool { return c.name == name })
	if !found {
		return &result{err: fmt.Errorf("no case is named %q", name)}
	}
	return b.measure(c)
}

func (b *bench) measure(c benchmark) *result {
	r := new(result)
	r.usage, r.err = b.time(c)
	if c.makes != "" {
		b.made[c.makes] = r.err
	}
	if c.name == "" {
		return r
	}
	if b.results[c.name] = r; r.err == nil {
		r.err = b.judge(c, r)
	}
	return r
}

// time tries a case again while it has taken under a second, or a few if it has a target.
func (b *bench) time(c benchmark) (usage, error) {
	if c.part != nil {
		return b.timePart(c.part)
	}
	_, err := b.expand(c.setup + c.run)
	if err != nil {
		return usage{}, err
	}
	patience, counts := 0.0, c.rounds[:]
	switch {
	case len(c.targets) > 0:
		patience = 5
	case c.name != "":
		patience = 0.5
	}
	if c.rounds[1] == 0 {
		counts = counts[:1]
	}
	var best [2]usage
	for try, spent := 0, 0.0; try == 0 || try < b.tries && (spent < patience || c.twice && try == 1); try++ {
		for i, rounds := range counts {
			u, err := b.try(c, rounds)
			if err != nil {
				return u, err
			}
			spent += u.seconds
			peak := max(u.peak, best[i].peak)
			if try == 0 || u.seconds < best[i].seconds {
				best[i] = u
			}
			best[i].peak = peak
		}
	}
	if len(counts) == 1 {
		return best[0], nil
	}
	return perRound(best[0], best[1], counts[1]-counts[0]), nil
}

func perRound(few, many usage, rounds int) usage {
	n := float64(rounds)
	return usage{seconds: (many.seconds - few.seconds) / n, peak: max(few.peak, many.peak), read: (many.read - few.read) / n, written: (many.written - few.written) / n}
}

func (b *bench) try(c benchmark, rounds int) (usage, error) {
	// Syncing keeps the writes of earlier commands out of the time.
	if _, _, err := b.shell("rm -rf out* " + c.makes + "\n" + c.setup + "\nsync -f ."); err != nil {
		return usage{}, err
	}
	u, _, err := b.shell(fmt.Sprintf("ROUNDS=%d\n%s", rounds, c.run))
	return u, err
}

// judge sets a result beside its limit and its targets.
func (b *bench) judge(c benchmark, r *result) error {
	rows, err := b.expand(c.rows)
	if r.rows, _ = strconv.ParseFloat(rows, 64); err == nil && c.limit != nil {
		r.limit, r.against, err = c.limit(b, r)
	}
	if err != nil {
		return err
	}
	for _, t := range slices.Concat(c.targets, withinBudget(c.run)) {
		v, err := t(b, r)
		if err != nil {
			v = verdict{text: "cannot tell: " + err.Error()}
		}
		r.met = append(r.met, v)
	}
	return nil
}

// figure runs a command that prints a JSON object, and decodes one of its fields.
func (b *bench) figure(line, field string, into any) error {
	_, output, err := b.shell(line)
	if err != nil {
		return err
	}
	var fields map[string]json.RawMessage
	if err := json.Unmarshal(output, &fields); err != nil || fields[field] == nil {
		return fmt.Errorf("%s prints no field %q", line, field)
	}
	return json.Unmarshal(fields[field], into)
}

// files returns what a pattern of a command matches.
func (b *bench) files(pattern string) ([]string, error) {
	pattern, err := b.expand(strings.Replace(pattern, "$DATA", b.data, 1))
	if err != nil {
		return nil, err
	}
	if !filepath.IsAbs(pattern) {
		pattern = filepath.Join(b.work, pattern)
	}
	paths, err := filepath.Glob(pattern)
	if len(paths) == 0 {
		err = fmt.Errorf("no file matches %s", pattern)
	}
	return paths, err
}
