package suite

import (
	"io"
	"log"
	"os"
	"strings"
	"testing"

	"github.com/lanewise/lanewise/bench/harness"
)

func TestMissingCompilerIsReported(t *testing.T) {
	t.Setenv("CGO_ENABLED", "0") // as go has it when it finds no C compiler
	var logged strings.Builder
	log.SetOutput(&logged)
	defer log.SetOutput(os.Stderr)
	harness.Check(t, goBenchmarks("kernels", "UserKernels", "1x")(io.Discard))
	if !strings.Contains(logged.String(), "kernels is left out") {
		t.Errorf("the log has %q", &logged)
	}
}
