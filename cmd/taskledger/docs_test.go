package main

import (
	"bytes"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/spf13/cobra"

	"github.com/taskledger/taskledger/internal/testkit/testbed"
	"github.com/taskledger/taskledger/internal/ui/cli"
)

var updateReference = flag.Bool("update-reference", false, "rewrite docs/cli.md from the verbs' help")

func pages(t *testing.T) []string {
	return append(testbed.Must(filepath.Glob("../../docs/*.md"))(t), "../../README.md")
}

// An example is a command of a console block, and the lines that it prints.
type example struct {
	command string
	output  []string
}

var (
	consoleBlock = regexp.MustCompile("(?ms)^```console\n(.*?)^```")
	hereDocument = regexp.MustCompile(`<<-?\s*['"]?(\w+)`)
)

func examples(page string) (all []example) {
	for _, block := range consoleBlock.FindAllStringSubmatch(page, -1) {
		for lines := strings.Split(block[1], "\n"); len(lines) > 0; lines = lines[1:] {
			command, ok := strings.CutPrefix(lines[0], "$ ")
			if !ok {
				if line := strings.TrimSpace(lines[0]); line != "" {
					all[len(all)-1].output = append(all[len(all)-1].output, line)
				}
				continue
			}
			here := hereDocument.FindStringSubmatch(command)
			for strings.HasSuffix(command, `\`) || here != nil && !strings.HasSuffix(command, "\n"+here[1]) {
				lines = lines[1:]
				command += "\n" + lines[0]
			}
			all = append(all, example{command: command})
		}
	}
	return all
}

// shell runs a script in a scratch folder with a ledger of its own.
func shell(t *testing.T, args ...string) (string, error) {
	state := t.TempDir() // made first, so that it outlasts the servers
	dir := testbed.Dir(t)
	cmd := exec.CommandContext(t.Context(), testbed.Need(t, "sh"), args...)
	cmd.Dir, cmd.WaitDelay = filepath.Dir(dir), time.Second
	cmd.Env = append(os.Environ(), "HOME="+cmd.Dir, "TMPDIR="+cmd.Dir, "TZ=UTC", "TASKLEDGER_DIR="+dir,
		"TASKLEDGER_AGENT=ann", "XDG_STATE_HOME="+state,
		"TASKLEDGER_TIMEOUT="+testbed.Patience.String(), "GIT_AUTHOR_NAME=ann", "GIT_AUTHOR_EMAIL=ann@example.com",
		"GIT_COMMITTER_NAME=ann", "GIT_COMMITTER_EMAIL=ann@example.com")
	out, err := cmd.CombinedOutput()
	return string(out), err
}

// TestDocExamples runs the console blocks of each page, in one shell. A command
// must print the lines shown, in order, where … stands for anything. One that
// shows none must succeed.
func TestDocExamples(t *testing.T) {
	t.Parallel()
	for _, path := range pages(t) {
		t.Run(filepath.Base(path), func(t *testing.T) {
			t.Parallel()
			all := examples(string(testbed.Must(os.ReadFile(path))(t)))
			var script strings.Builder
			for _, example := range all {
				// The exit code is handed on, for an example that shows it.
				fmt.Fprintf(&script, "%s\ncode=$?; echo \"<exit $code>\"; (exit $code)\n", example.command)
				for _, program := range []string{"git", "jq", "python3", "sha256sum"} {
					if regexp.MustCompile(`(^|[|;(]\s*)` + program + `\b`).MatchString(example.command) {
						testbed.Need(t, program)
					}
				}
			}
			transcript, _ := shell(t, "-c", script.String())
			for _, example := range all {
				got, rest, _ := strings.Cut(transcript, "<exit ")
				code, rest, _ := strings.Cut(rest, ">\n")
				want := strings.ReplaceAll(regexp.QuoteMeta(strings.Join(example.output, "…")), "…", ".*")
				if !regexp.MustCompile("(?s)"+want).MatchString(got) || code != "0" && len(example.output) == 0 {
					t.Fatalf("$ %s\nexited with %s and printed:\n%s\nwant:\n%s",
						example.command, code, got, strings.Join(example.output, "\n"))
				}
				transcript = rest
			}
		})
	}
}

func TestDocLinksLeadSomewhere(t *testing.T) {
	t.Parallel()
	link := regexp.MustCompile(`\]\(([^):#]+)(#[^)]*)?\)`)
	for _, path := range pages(t) {
		for _, match := range link.FindAllSubmatch(testbed.Must(os.ReadFile(path))(t), -1) {
			if _, err := os.Stat(filepath.Join(filepath.Dir(path), string(match[1]))); err != nil {
				t.Errorf("%s: %v", path, err)
			}
		}
	}
}

func TestTheDemoEndsWithASoundLedger(t *testing.T) {
	t.Parallel()
	out, err := shell(t, testbed.Must(filepath.Abs("../../docs/demo.sh"))(t))
	for _, want := range []string{
		"The list is the same after replay.", "task_007  Announce the release", "6 of 6 done", "OK: ",
	} {
		if err != nil || !strings.Contains(out, want) {
			t.Fatalf("the demo lacks %q (%v):\n%s", want, err, out)
		}
	}
}

// TestTheCLIReferenceIsCurrent holds the end of docs/cli.md to the verbs' help.
func TestTheCLIReferenceIsCurrent(t *testing.T) {
	t.Parallel()
	const path, marker = "../../docs/cli.md", "<!-- `make docs` writes the rest of this page from " +
		"the commands' help. -->\n"
	page := testbed.Must(os.ReadFile(path))(t)
	head, _, _ := bytes.Cut(page, []byte(marker))
	want := bytes.NewBufferString(string(head) + marker)
	root := cli.Root()
	fmt.Fprintf(want, "\n## Global flags\n\n```text\n%s```\n", root.PersistentFlags().FlagUsages())
	for _, group := range root.Groups() {
		fmt.Fprintf(want, "\n## %s\n", group.ID)
		for _, verb := range root.Commands() {
			if verb.GroupID == group.ID {
				describe(want, verb)
			}
		}
	}
	if *updateReference {
		if err := os.WriteFile(path, want.Bytes(), 0o600); err != nil {
			t.Fatal(err)
		}
	} else if !bytes.Equal(page, want.Bytes()) {
		t.Fatal("docs/cli.md is out of date: run `make docs`")
	}
}

func describe(page *bytes.Buffer, verb *cobra.Command) {
	if verb.Hidden {
		return
	}
	about := verb.Long
	if about == "" {
		about = verb.Short + "."
	}
	fmt.Fprintf(page, "\n### `%s`\n\n%s\n\n```text\n%s\n",
		strings.TrimPrefix(verb.Parent().CommandPath()+" "+verb.Use, "taskledger "), about, verb.Example)
	if flags := verb.LocalNonPersistentFlags().FlagUsages(); flags != "" {
		fmt.Fprintf(page, "\n%s", flags)
	}
	page.WriteString("```\n")
	for _, sub := range verb.Commands() {
		describe(page, sub)
	}
}
