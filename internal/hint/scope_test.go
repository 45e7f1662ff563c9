package hint_test

import (
	"testing"

	"github.com/taskledger/taskledger/internal/hint"
)

func TestAScopeAddsOnlyWhatIsLacking(t *testing.T) {
	scope := hint.Scope{File: "my night.jsonl", List: "api"}
	for text, want := range map[string]string{
		"See `taskledger runs`.":             "See `taskledger --file 'my night.jsonl' --list api runs`.",
		"`taskledger --list web get 1`":      "`taskledger --file 'my night.jsonl' --list web get 1`",
		"`taskledger run -- ls --list`":      "`taskledger --file 'my night.jsonl' --list api run -- ls --list`",
		"`taskledger restore`, not `git gc`": "`taskledger restore`, not `git gc`",
		"`taskledger note 1 'a -- --list'`":  "`taskledger --file 'my night.jsonl' --list api note 1 'a -- --list'`",
		"`taskledger run -- echo it's`":      "`taskledger --file 'my night.jsonl' --list api run -- echo it's`",
		"`taskledger get --help`":            "`taskledger get --help`",
	} {
		if got := scope.Text(scope.Text(text)); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
