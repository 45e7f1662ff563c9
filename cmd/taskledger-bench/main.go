// Command taskledger-bench measures taskledger against its targets. Every
// figure is a ratio of two things measured side by side in one run, on loopback,
// in a scratch folder.
package main

import (
	"context"
	"flag"
	"fmt"
	"maps"
	"os"
	"os/signal"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// suites holds each group of measurements by name.
var suites = map[string]func(*bench){}

func main() {
	binary := flag.String("binary", "bin/taskledger", "the program to measure")
	pattern := flag.String("run", "", "run only the suites that match this regular expression")
	small := flag.Bool("small", false, "use a hundredth of the sizes, to check that the suites work")
	bare := flag.String("bare", "",
		"be the bare writer that the throughput suite starts, with its store in this folder")
	flag.Parse()
	if *bare != "" {
		serveBare(*bare)
		return
	}
	if err := run(*binary, *pattern, *small); err != nil {
		fmt.Fprintln(os.Stderr, "taskledger-bench:", err)
		os.Exit(1)
	}
}

func run(binary, pattern string, small bool) error {
	wanted, err := regexp.Compile(pattern)
	if err != nil {
		return err
	}
	// With TASKLEDGER_NATS set, the load would go to the user's own ledger.
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "TASKLEDGER_") {
			_ = os.Unsetenv(name)
		}
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	b := &bench{ctx: ctx, small: small, fixtures: map[int]string{}}
	if b.binary, err = filepath.Abs(binary); err != nil {
		return err
	}
	if b.scratch, err = os.MkdirTemp("", "taskledger-bench"); err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(b.scratch) }()
	// Ledgers in scratch repositories are backed up too.
	if err := os.Setenv("XDG_STATE_HOME", filepath.Join(b.scratch, "state")); err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(suites)) {
		if !wanted.MatchString(name) {
			continue
		}
		fmt.Printf("\n### %s\n\n| Measure | Result | Beside | Ratio | Target | |\n|---|---|---|---|---|---|\n", name)
		if err := b.run(suites[name]); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return nil
}
