// Package python finds the interpreter that Polars and pyarrow run in.
package python

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"strings"
)

// Interpreter returns LANEWISE_BENCH_PYTHON, or python3 on the path.
func Interpreter() string { return cmp.Or(os.Getenv("LANEWISE_BENCH_PYTHON"), "python3") }

// CanImport fails if the interpreter does not run, or lacks one of the modules.
func CanImport(modules ...string) error {
	list := strings.Join(modules, ", ")
	if err := exec.Command(Interpreter(), "-c", "import "+list).Run(); err != nil {
		return fmt.Errorf("%s cannot import %s (%w); set LANEWISE_BENCH_PYTHON to a Python that can", Interpreter(), list, err)
	}
	return nil
}
