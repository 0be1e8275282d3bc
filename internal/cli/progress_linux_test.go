package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"testing/synctest"
	"time"
	"unsafe"

	"github.com/lanewise/lanewise/runtime/batch"
)

// slowRun is the run command, with a pause after each batch.
type slowRun struct {
	Plain Run `embed:""`
	Pause time.Duration
}

func (s *slowRun) Run(host Host) error {
	return s.Plain.Prepare(host, func(job *Job) error {
		return s.Plain.print(host, job.Schema(), func(yield func(*batch.Batch, error) bool) {
			for b, err := range job.Run(context.Background(), job.Values, job.Options) {
				if !yield(b, err) {
					return
				}
				time.Sleep(s.Pause)
			}
		})
	})
}

// screen is a file to print to, and a function that closes it and returns what it got.
type screen func(*testing.T) (*os.File, func() string)

func pipe(t *testing.T) (*os.File, func() string) {
	reader, writer, err := os.Pipe()
	check(t, err)
	return writer, record(reader, writer)
}

func terminal(t *testing.T) (*os.File, func() string) {
	reader, err := os.OpenFile("/dev/ptmx", os.O_RDWR|syscall.O_NOCTTY, 0)
	if err != nil {
		t.Skipf("there are no pseudo-terminals: %v", err)
	}
	var locked, number uint32
	for request, argument := range map[uintptr]*uint32{syscall.TIOCSPTLCK: &locked, syscall.TIOCGPTN: &number} {
		if _, _, errno := syscall.Syscall(syscall.SYS_IOCTL, reader.Fd(), request, uintptr(unsafe.Pointer(argument))); errno != 0 {
			t.Fatal(errno)
		}
	}
	writer, err := os.OpenFile(fmt.Sprint("/dev/pts/", number), os.O_WRONLY|syscall.O_NOCTTY, 0)
	check(t, err)
	return writer, record(reader, writer)
}

func record(reader, writer *os.File) func() string {
	recorded := make(chan []byte)
	go func() {
		text, _ := io.ReadAll(reader) // a terminal ends with an error
		reader.Close()
		recorded <- text
	}()
	return func() string {
		writer.Close()
		return strings.ReplaceAll(string(<-recorded), "\r\n", "\n")
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestProgressBar(t *testing.T) {
	rows, err := os.ReadFile("../../testdata/sql/tables/times.parquet")
	check(t, err)
	table := t.TempDir()
	for part := range 5 {
		folder := filepath.Join(table, fmt.Sprint("part=", part))
		check(t, os.Mkdir(folder, 0o700))
		check(t, os.WriteFile(filepath.Join(folder, "t.parquet"), rows, 0o600))
	}
	// The pauses and the bar share a simulated clock.
	show := func(t *testing.T, open screen, query string, pause time.Duration) string {
		file, printed := open(t)
		synctest.Test(t, func(*testing.T) {
			Main(new(slowRun), []string{"--table=t=" + table, "--threads=1", "--format=table", "--pause=" + pause.String(), query}, Host{Out: file, Err: file})
		})
		return printed()
	}
	frame := regexp.MustCompile(`\[=* *\] +\d+%\r`)
	for ending, query := range map[string]string{"rows": "SELECT id FROM t", "DIVIDE_BY_ZERO": "SELECT id div (4 - part) FROM t"} {
		t.Run(ending, func(t *testing.T) {
			plain := show(t, pipe, query, barDelay)
			if !strings.Contains(plain, ending) || strings.Contains(plain, "\r") {
				t.Fatalf("a pipe got %q", plain)
			}
			if got := show(t, terminal, query, barDelay/100); got != plain {
				t.Errorf("a short scan printed %q, want %q", got, plain)
			}

			got := show(t, terminal, query, barDelay)
			frames := frame.FindAllString(got, -1)
			// A space sorts before an equals sign, so a longer bar sorts later.
			if steps := slices.Compact(slices.Clone(frames)); len(steps) < 3 || !slices.IsSorted(steps) {
				t.Fatalf("the bar does not advance: %q", got)
			}
			erasure := strings.Repeat(" ", len(frames[0])-1) + "\r"
			if want := strings.Join(frames, "") + erasure + plain; got != want {
				t.Errorf("the bar is not erased before the output:\ngot  %q\nwant %q", got, want)
			}
		})
	}
}
