package scan

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"sync"
	"sync/atomic"
	"time"
)

// handle is an open file.
type handle struct {
	io.ReaderAt
	io.Closer
	version
	stat func() (fs.FileInfo, error) // nil unless it may be called during reads
}

// version tells whether a file is still the one whose metadata was read.
type version struct {
	size     int64
	modified time.Time
}

func (v version) equal(w version) bool { return v.size == w.size && v.modified.Equal(w.modified) }

var errChanged = errors.New("the file has changed since the table was opened")

func openFile(fsys fs.FS, name string) (*handle, error) {
	file, err := fsys.Open(name)
	if err != nil {
		return nil, err
	}
	h := &handle{Closer: file}
	if _, ok := file.(io.ReaderAt); ok {
		h.stat = file.Stat
	}
	info, err := file.Stat()
	if err == nil {
		h.version = version{info.Size(), info.ModTime()}
		h.ReaderAt, err = randomAccess(file)
	}
	if err != nil {
		file.Close()
		return nil, err
	}
	return h, nil
}

func reopenFile(fsys fs.FS, name string, was version) (*handle, error) {
	h, err := openFile(fsys, name)
	if err == nil && !h.equal(was) {
		h.Close()
		return nil, errChanged
	}
	return h, err
}

// check fails if the file was written to while it was open.
func (h *handle) check() error {
	if h.stat == nil {
		return nil
	}
	info, err := h.stat()
	if err == nil && !h.equal(version{info.Size(), info.ModTime()}) {
		return errChanged
	}
	return err
}

// randomAccess makes up for fs.File, which promises no more than Read.
func randomAccess(file fs.File) (io.ReaderAt, error) {
	switch file := file.(type) {
	case io.ReaderAt:
		return file, nil
	case io.ReadSeeker:
		return &seekingReader{file: file}, nil
	}
	contents, err := io.ReadAll(file)
	return bytes.NewReader(contents), err
}

type seekingReader struct {
	mu   sync.Mutex
	file io.ReadSeeker
}

func (r *seekingReader) ReadAt(p []byte, offset int64) (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if _, err := r.file.Seek(offset, io.SeekStart); err != nil {
		return 0, err
	}
	return io.ReadFull(r.file, p)
}

type countingReader struct {
	io.ReaderAt
	total *atomic.Int64
}

func (r countingReader) ReadAt(p []byte, offset int64) (int, error) {
	r.total.Add(int64(len(p)))
	return r.ReaderAt.ReadAt(p, offset)
}
