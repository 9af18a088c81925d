package ingest

import (
	"fmt"
	"os"
	"sync"

	"kith.example/kith.git/internal/budget"
)

// spool is a temporary file that workers append to.
type spool struct {
	budget budget.Budget
	mutex  sync.Mutex
	file   *os.File
	end    int64
}

// append writes some slices one after another, and returns where they start.
func (s *spool) append(parts ...[]byte) (offset int64, err error) {
	s.mutex.Lock()
	if s.file == nil {
		s.file, err = s.budget.TempFile()
	}
	offset = s.end
	for _, part := range parts {
		s.end += int64(len(part))
	}
	file := s.file
	s.mutex.Unlock()
	for at, i := offset, 0; err == nil && i < len(parts); i++ {
		_, err = file.WriteAt(parts[i], at)
		at += int64(len(parts[i]))
	}
	if err != nil {
		return 0, fmt.Errorf("spilling (--temp-dir chooses the disk): %w", err)
	}
	return offset, nil
}

func (s *spool) size() int64 {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.end
}

func (s *spool) read(into []byte, offset int64) error {
	if len(into) == 0 {
		return nil
	}
	if _, err := s.file.ReadAt(into, offset); err != nil {
		return fmt.Errorf("reading a spill back: %w", err)
	}
	return nil
}

func (s *spool) close() {
	if s.file != nil {
		_ = s.file.Close() // nothing in it is wanted any more
	}
	s.file, s.end = nil, 0
}
