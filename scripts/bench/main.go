//go:build linux

// Command bench builds kith, drives its command line, and prints Markdown tables
// of times beside their targets. From the repository's root:
//
//	go run ./scripts/bench --yardstick DIR --data DIR [--only PATTERN] [--scale] [--shrink N]
//
// Targets are multiples of Y, the yardstick's time for one round of plain belief
// propagation, which is measured in the same run, as are the limits of the machine.
// The cases are in cases.go, and those of --scale in scale.go. Bench needs bash,
// awk, xz and bzip2. It exits with code 1 if a case fails, but not if one is slow.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"syscall"
)

type options struct {
	yardstick, data, dir, kith string
	only                       *regexp.Regexp
	scale, list                bool
	shrink, leave              float64
	tries                      int
}

func main() {
	log.SetFlags(0)
	o := options{only: regexp.MustCompile("")}
	flag.StringVar(&o.yardstick, "yardstick", "", "`folder` with the yardstick's source")
	flag.StringVar(&o.data, "data", "", "`folder` with the real data sets; without it their cases are left out")
	flag.StringVar(&o.dir, "dir", os.TempDir(), "`folder` for scratch files, on the disk to measure")
	flag.StringVar(&o.kith, "kith", "", "time this `binary` instead of building one")
	flag.Func("only", "run the cases whose \"section: name\" matches this regular `expression`, and what they need", func(text string) (err error) {
		o.only, err = regexp.Compile(text)
		return err
	})
	flag.BoolVar(&o.list, "list", false, "print the cases' names and stop")
	flag.BoolVar(&o.scale, "scale", false, "run the cases that outgrow memory, in place of the others")
	flag.Float64Var(&o.shrink, "shrink", 1, "divide the sizes of generated inputs by `N`, and hold no ballast; for a trial")
	flag.Float64Var(&o.leave, "leave", 2, "`GiB` of memory that the ballast leaves")
	flag.IntVar(&o.tries, "tries", 3, "take the best of up to `N` tries of a short case")
	flag.Parse()

	var err error
	switch flag.Arg(0) { // bench starts itself for these
	case "ballast":
		err = holdMemory(o.leave)
	case "crawl":
		err = writeCrawl(os.Stdout, flag.Arg(1))
	default:
		ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGPIPE)
		err = run(ctx, o)
		stop()
	}
	if err != nil {
		log.Fatal("bench: ", err)
	}
}

func run(ctx context.Context, o options) error {
	b := &bench{options: o, ctx: ctx, sections: sections(), results: map[string]*result{}}
	if o.scale {
		b.sections = scaleSections()
	}
	switch {
	case !slices.ContainsFunc(b.sections, func(s section) bool { return len(b.chosen(s)) > 0 }):
		return errors.New("--only matches no case; --list names them, with or without --scale and --data")
	case o.list:
		for _, s := range b.sections {
			for _, c := range b.chosen(s) {
				fmt.Printf("%s: %s\n", s.title, c.name)
			}
		}
		return nil
	case o.yardstick == "" || o.shrink < 1 || flag.NArg() > 0:
		return errors.New("give --yardstick DIR, a --shrink of 1 or more, and no arguments")
	}
	root, err := os.MkdirTemp(o.dir, "kith-bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(root)
	if err := b.prepare(root); err != nil {
		return err
	}
	fmt.Printf("Y is %.3g s on %d cores. Memory copies at %.1f GB/s, and the disk reads and writes %.2f GB/s in all with direct I/O.\n",
		b.y, runtime.NumCPU(), b.memoryRate/1e9, b.diskRate/1e9)
	if o.shrink > 1 {
		fmt.Printf("Generated inputs are %g times smaller than their names say, so this is a trial and no measurement.\n", o.shrink)
	}
	for _, s := range b.sections {
		if err := b.runSection(s); err != nil {
			return err
		}
	}
	fmt.Printf("\n%d targets are met and %d missed; %d cases failed.\n", b.met, b.missed, b.failed)
	if b.failed > 0 {
		return errors.New("some cases failed")
	}
	return nil
}

// prepare builds the programs, and measures Y and the machine.
func (b *bench) prepare(root string) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	repository := "."
	for _, path := range []*string{&root, &b.data, &b.kith, &repository} {
		if *path != "" {
			if *path, err = filepath.Abs(*path); err != nil {
				return err
			}
		}
	}
	b.work = filepath.Join(root, "work")
	b.env = slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "KITH_") })
	b.env = append(b.env, "PATH="+root+":"+os.Getenv("PATH"), "TMPDIR="+b.work, "DATA="+b.data, "REPO="+repository, "BENCH="+self, "LC_ALL=C")
	builds := [][]string{{"build", "-C", b.yardstick, "-o", root + "/yardstick", "."}}
	if b.kith == "" {
		builds = append(builds, []string{"build", "-o", root + "/kith", "./cmd/kith"})
	} else if err := os.Symlink(b.kith, root+"/kith"); err != nil {
		return err
	}
	for _, args := range builds {
		if output, err := exec.CommandContext(b.ctx, "go", args...).CombinedOutput(); err != nil {
			return fmt.Errorf("go %s: %w\n%s", strings.Join(args, " "), err, output)
		}
	}
	if err := b.clear(); err != nil {
		return err
	}
	if err := b.figure(yardstick+" bp", "seconds_per_round", &b.y); err != nil {
		return err
	}
	b.memoryRate = memoryRate()
	size := 2e9 / b.shrink
	seconds, err := directCopy(b.work, size, size)
	b.diskRate = 2 * size / seconds
	return err
}

func (b *bench) chosen(s section) []benchmark {
	return slices.DeleteFunc(slices.Clone(s.cases), func(c benchmark) bool {
		return c.name == "" || !b.only.MatchString(s.title+": "+c.name) || b.data == "" && strings.Contains(c.run+s.real, "$DATA")
	})
}

// runSection prints a table, a row at a time.
func (b *bench) runSection(s section) error {
	cases := b.chosen(s)
	if len(cases) == 0 {
		return nil
	}
	if err := b.clear(); err != nil {
		return err
	}
	fmt.Printf("\n## %s\n\n", s.title)
	if free, need := diskFree(b.work), s.disk/b.shrink+diskReserve; free < need {
		fmt.Printf("Left out: it needs %.0f GB of disk with the reserve, and %.0f GB are free.\n", need/1e9, free/1e9)
		return nil
	}
	if b.ballast = nil; s.ballast && b.shrink == 1 {
		var err error
		if b.ballast, err = startBallast(b.leave); err != nil {
			return err
		}
		defer b.ballast.stop()
		fmt.Printf("A ballast process leaves %.1f GiB of memory available.\n\n", memoryAvailable()/(1<<30))
	}
	fmt.Print(tableHead)
	for _, c := range cases {
		r := b.result(c.name)
		if err := b.ctx.Err(); err != nil {
			return err
		}
		fmt.Println(b.row(c, r))
	}
	return nil
}
