package store

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
	"golang.org/x/sys/unix"
)

// Job describes the process that holds a store.
type Job struct {
	Command  string    `json:"command"`
	PID      int       `json:"pid"`
	Started  time.Time `json:"started"`
	Progress string    `json:"progress,omitempty"`
}

func (j Job) String() string {
	text := fmt.Sprintf("kith %s (process %d, since %s", j.Command, j.PID, j.Started.Format(time.RFC3339))
	if j.Progress != "" {
		text += "; " + j.Progress
	}
	return text + ")"
}

// jobSize is what a job's record is padded to, so that one write replaces it.
const jobSize = 512

// Announce tells other processes about the job, until the store is closed.
// Failing to is no reason to stop it.
func (s *Store) Announce(job Job) {
	if text, err := json.Marshal(job); err == nil {
		_, _ = s.job.WriteAt(append(text, bytes.Repeat([]byte(" "), max(jobSize-len(text), 0))...), 0)
	}
}

// Running returns the job that holds the store in dir, or nil.
func Running(dir string) *Job {
	f := folder{vfs.Default, dir}
	// The job's file has a lock of its own, so that asking never makes a store look busy.
	for range 3 { // a read can meet a write
		file, err := f.lock(context.Background(), jobFile, unix.LOCK_SH|unix.LOCK_NB)
		if err == nil {
			_ = file.Close()
		}
		if !errors.Is(err, errLocked) {
			break
		}
		var job Job
		if text, err := os.ReadFile(f.path(jobFile)); err == nil && json.NewDecoder(bytes.NewReader(text)).Decode(&job) == nil {
			return &job
		}
		time.Sleep(10 * time.Millisecond)
	}
	return nil
}
