package python

import (
	"path/filepath"
	"strings"
	"testing"
)

func TestAbsentInterpreterIsNamed(t *testing.T) {
	absent := filepath.Join(t.TempDir(), "python")
	t.Setenv("LANEWISE_BENCH_PYTHON", absent)
	if err := CanImport("pyarrow"); err == nil || !strings.Contains(err.Error(), absent+" cannot import pyarrow") {
		t.Errorf("got %v", err)
	}
}
