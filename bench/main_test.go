package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// TestSnippetsParse gives each "go run ./bench" of the manual to the commands' grammar.
func TestSnippetsParse(t *testing.T) {
	pages, err := filepath.Glob("../docs/*.md")
	if err != nil {
		t.Fatal(err)
	}
	var lines [][]string
	for _, page := range append(pages, "../README.md", "../CONTRIBUTING.md") {
		text, err := os.ReadFile(page)
		if err != nil {
			t.Fatal(err)
		}
		lines = append(lines, regexp.MustCompile(`(?m)^\s*go run \./bench( [^#\n]*|$)`).FindAllStringSubmatch(string(text), -1)...)
	}
	if len(lines) == 0 {
		t.Fatal("the manual does not show the command")
	}
	for _, line := range lines {
		if _, err := newParser().Parse(strings.Fields(strings.ReplaceAll(line[1], "'", ""))); err != nil {
			t.Errorf("%s: %v", strings.TrimSpace(line[0]), err)
		}
	}
}
