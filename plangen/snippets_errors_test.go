package plangen

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	parquetgo "github.com/parquet-go/parquet-go"

	"github.com/lanewise/lanewise"
	"github.com/lanewise/lanewise/runtime/parquet"
)

// TestErrorSnippets provokes each error that the manual quotes.
func TestErrorSnippets(t *testing.T) {
	quoted := manual(t, errorMessage)
	messages := fmt.Sprintln(Generate(scratch(t, "errors/column"))) + fmt.Sprintln(readDamagedFile(t))
	for _, s := range quoted {
		if !strings.Contains(messages, s.text) {
			t.Errorf("%s quotes\n%swhich is not among\n%s", s.page, s.text, messages)
		}
	}
}

func readDamagedFile(t *testing.T) error {
	type trade struct {
		Price int64 `parquet:"price,plain"`
	}
	var file bytes.Buffer
	check(t, parquetgo.Write(&file, []trade{{Price: 0x4141414141414141}}))
	t.Chdir(t.TempDir())
	write(t, ".", "trades.parquet", strings.ReplaceAll(file.String(), "AAAAAAAA", "AAAAAAAB"))
	source, err := parquet.Open("trades.parquet")
	check(t, err)
	defer source.Close()
	_, err = lanewise.Load(t.Context(), source)
	return err
}
