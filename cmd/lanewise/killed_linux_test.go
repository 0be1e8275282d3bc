package main

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"unsafe"

	"github.com/google/go-cmp/cmp"
)

const fatalFileSize = "LANEWISE_TEST_FATAL_FILE_SIZE"

// dieAtFileSize has the kernel kill this process in the write that would take a file past size.
// As with SIGKILL, no deferred call runs.
func dieAtFileSize(size uint64) {
	// Package signal cannot give SIGXFSZ its default action, which is all zeros.
	var action [4]uint64
	const maskBytes = 8
	_, _, restored := syscall.RawSyscall6(syscall.SYS_RT_SIGACTION, uintptr(syscall.SIGXFSZ), uintptr(unsafe.Pointer(&action)), 0, maskBytes, 0, 0)
	_, _, noCore := syscall.RawSyscall(syscall.SYS_PRCTL, syscall.PR_SET_DUMPABLE, 0, 0)
	err := syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: size, Max: size})
	if err != nil || restored != 0 || noCore != 0 {
		panic(errors.Join(err, restored, noCore))
	}
}

func TestAKilledGenLeavesNoHalfWrittenFile(t *testing.T) {
	if testing.Short() {
		t.Skip("runs the go command")
	}
	const kernel = "package p\n\n//lanewise:kernel\nfunc scale(x float64) float64 { return %s }\n"
	const query = "CREATE TABLE t (x DOUBLE);\n-- name: Q\nSELECT %s(scale(x)) FROM t"
	checkout, err := filepath.Abs("../..")
	check(t, err)
	dir := t.TempDir()
	writeFiles(t, dir, map[string]string{
		"go.mod": "module example.com/p\ngo 1.26.0\n", "go.work": fmt.Sprintf("go 1.26.0\nuse .\nuse %q\n", checkout),
	})
	generate := func() map[string]string {
		if got := invoke("", "gen", dir); got != (outcome{}) {
			t.Fatalf("gen: %+v", got)
		}
		return readFiles(t, dir)
	}
	edited := map[string]string{"p.go": fmt.Sprintf(kernel, "x*x + 3"), "q.sql": fmt.Sprintf(query, "max")}
	writeFiles(t, dir, edited)
	complete := generate()
	writeFiles(t, dir, map[string]string{"p.go": fmt.Sprintf(kernel, "x * 2"), "q.sql": fmt.Sprintf(query, "sum")})
	before := generate()
	writeFiles(t, dir, edited)
	maps.Copy(before, edited)

	longest := 0
	for name, text := range complete {
		if text != before[name] {
			longest = max(longest, len(text))
		}
	}
	for _, size := range []int{0, 100, longest - 1} {
		cmd, stderr := command(t, "gen", dir)
		cmd.Env = append(cmd.Env, fmt.Sprint(fatalFileSize, "=", size))
		if err := cmd.Run(); cmd.ProcessState == nil || cmd.ProcessState.Sys().(syscall.WaitStatus).Signal() != syscall.SIGXFSZ {
			t.Fatalf("gen was not killed at byte %d: %v\n%s", size, err, stderr)
		}
		left := readFiles(t, dir)
		maps.DeleteFunc(left, func(name, _ string) bool { return strings.HasPrefix(name, ".") })
		if diff := cmp.Diff(before, left); diff != "" {
			t.Fatalf("a kill at byte %d changed the package:\n%s", size, diff)
		}
	}

	build := exec.Command("go", "build")
	build.Dir, build.Env = dir, append(os.Environ(), "GOWORK="+filepath.Join(dir, "go.work"), "GOPROXY=off")
	if out, err := build.CombinedOutput(); err != nil {
		t.Errorf("go build among the temporary files: %v\n%s", err, out)
	}
	if diff := cmp.Diff(complete, generate()); diff != "" {
		t.Errorf("the next gen did not finish the job and clean up:\n%s", diff)
	}
}

func writeFiles(t *testing.T, dir string, files map[string]string) {
	for name, text := range files {
		check(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644))
	}
}

func readFiles(t *testing.T, dir string) map[string]string {
	entries, err := os.ReadDir(dir)
	check(t, err)
	files := map[string]string{}
	for _, entry := range entries {
		text, err := os.ReadFile(filepath.Join(dir, entry.Name()))
		check(t, err)
		files[entry.Name()] = string(text)
	}
	return files
}
