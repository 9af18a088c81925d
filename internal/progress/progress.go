// Package progress tells the user how a job is going: with bars on a terminal,
// and with plain lines elsewhere. Stages find the Reporter in their context,
// and report to nobody when there is none.
package progress

import (
	"context"
	"fmt"
	"io"
	"sync"
	"sync/atomic"
	"time"

	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"
)

// lineEvery is how often a long stage prints a plain line.
const lineEvery = 30 * time.Second

// Reporter shows the stages of one job.
type Reporter struct {
	out      io.Writer
	terminal bool
	current  atomic.Pointer[Stage]
	writing  sync.Mutex
}

// New returns a Reporter that writes to out.
func New(out io.Writer, terminal bool) *Reporter {
	return &Reporter{out: out, terminal: terminal}
}

type contextKey struct{}

// With returns a context whose stages report to r, or to nobody if r is nil.
func With(ctx context.Context, r *Reporter) context.Context {
	return context.WithValue(ctx, contextKey{}, r)
}

func from(ctx context.Context) *Reporter {
	r, _ := ctx.Value(contextKey{}).(*Reporter)
	return r
}

// Notef prints one line that the user should see.
func Notef(ctx context.Context, format string, args ...any) {
	from(ctx).println(fmt.Sprintf(format, args...))
}

// Current describes the stage under way, or returns "".
func Current(ctx context.Context) string {
	if r := from(ctx); r != nil {
		if s := r.current.Load(); s != nil {
			return s.String()
		}
	}
	return ""
}

// Share returns how much of the stage under way is done, or 0 if nobody knows.
func Share(ctx context.Context) float64 {
	if r := from(ctx); r != nil {
		if s := r.current.Load(); s != nil && s.total > 0 {
			return float64(s.done.Load()) / float64(s.total)
		}
	}
	return 0
}

func (r *Reporter) println(line string) {
	if r == nil {
		return
	}
	r.writing.Lock()
	defer r.writing.Unlock()
	if s := r.current.Load(); s != nil && s.bars != nil {
		if _, err := fmt.Fprintln(s.bars, line); err == nil {
			return
		}
	}
	fmt.Fprintln(r.out, line)
}

// Stage is one step of a job. Its methods are safe from any goroutine.
type Stage struct {
	name        string
	total       int64
	done        atomic.Int64
	bars        *mpb.Progress
	stop, ended chan struct{}
	once        sync.Once
}

// Start begins a stage of total units of work; 0 means that nobody knows how many.
func Start(ctx context.Context, name string, total int64) *Stage {
	s := &Stage{name: name, total: total, stop: make(chan struct{}), ended: make(chan struct{})}
	r := from(ctx)
	if r == nil {
		close(s.ended)
		return s
	}
	if r.terminal && r.current.Load() == nil {
		s.bars = mpb.New(mpb.WithOutput(r.out), mpb.WithWidth(40))
	}
	outermost := r.current.CompareAndSwap(nil, s)
	go func() {
		defer close(s.ended)
		start := time.Now()
		s.show(r)
		if outermost {
			r.current.Store(nil)
		}
		if took := time.Since(start); took >= 100*time.Millisecond {
			r.println(fmt.Sprintf("%s: %.2f s", name, took.Seconds()))
		}
	}()
	return s
}

// Add counts n units of work as done.
func (s *Stage) Add(n int64) { s.done.Add(n) }

// End closes the stage. Later calls do nothing.
func (s *Stage) End() {
	s.once.Do(func() { close(s.stop) })
	<-s.ended
}

func (s *Stage) String() string {
	if s.total <= 0 {
		return s.name
	}
	return fmt.Sprintf("%s: %d%%", s.name, min(100*s.done.Load()/s.total, 100))
}

func (s *Stage) show(r *Reporter) {
	every, update := lineEvery, func() { r.println(s.String()) }
	if s.bars != nil {
		bar := s.bars.AddBar(s.total,
			mpb.PrependDecorators(decor.Any(func(decor.Statistics) string { return s.String() }, decor.WC{W: 32, C: decor.DindentRight})),
			mpb.AppendDecorators(decor.Elapsed(decor.ET_STYLE_GO)), mpb.BarRemoveOnComplete())
		every, update = 100*time.Millisecond, func() { bar.SetCurrent(min(s.done.Load(), s.total-1)) }
		defer s.bars.Wait()
		defer bar.Abort(true)
	}
	tick := time.NewTicker(every)
	defer tick.Stop()
	for {
		select {
		case <-tick.C:
			update()
		case <-s.stop:
			return
		}
	}
}
