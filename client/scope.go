package client

import (
	"cmp"
	"errors"
	"net/url"
	"strings"

	"github.com/taskledger/taskledger/commands"
	"github.com/taskledger/taskledger/internal/api"
	"github.com/taskledger/taskledger/internal/hint"
	"github.com/taskledger/taskledger/internal/local"
)

// scope gives the flags that the CLI would need, in the same folder and environment,
// to reach what this client does.
func (c *Client) scope() hint.Scope {
	o := c.options
	name := func(value, usual, fallback string) string {
		if value == fallback && strings.ToLower(cmp.Or(usual, fallback)) == fallback {
			return ""
		}
		return value
	}
	if c.IsHosted() {
		return hint.Scope{List: name(o.List, "", api.DefaultList)} // its caller has a way to the ledger
	}
	usual := Options{WorkDir: o.WorkDir}.withEnv()
	scope := hint.Scope{List: name(o.List, usual.List, api.DefaultList)}
	if o.Export != nil {
		scope.File = o.ExportFile
		return scope
	}
	scope.Ledger = name(o.Ledger, usual.Ledger, api.DefaultLedger)
	if !local.Find(usual.Dir, o.WorkDir).Is(o.Dir) {
		scope.Dir = o.Dir
	}
	dirGiven := usual.Dir != "" || scope.Dir != ""
	usual.Dir = o.Dir
	usual, _ = usual.withSaved(dirGiven) // a folder that cannot be read saves no flag
	if o.URL != usual.URL {
		scope.URL = o.URL
	}
	if o.Remote() != usual.Remote() {
		scope.NATS, scope.Creds = withoutPasswords(o.NATS), o.Creds
		scope.TLSCA, scope.TLSCert, scope.TLSKey = o.TLSCA, o.TLSCert, o.TLSKey
	}
	return scope
}

// withoutPasswords keeps the credentials in a list of URLs out of text that gets pasted.
func withoutPasswords(list string) string {
	var clean []string
	for address := range strings.SplitSeq(list, ",") {
		if !strings.Contains(address, "@") {
			clean = append(clean, address)
		} else if parsed, err := url.Parse(strings.TrimSpace(address)); err == nil && parsed.User != nil {
			parsed.User = nil
			clean = append(clean, parsed.String())
		}
	}
	return strings.Join(clean, ",")
}

// Suggest adds to a taskledger command line the flags, such as --ledger and --list,
// that it needs to reach this client's list. The commands in the client's own answers
// have them already.
func (c *Client) Suggest(line string) string { return c.scope().Command(line) }

// SuggestIn is Suggest for the command lines that a sentence has between backticks.
func (c *Client) SuggestIn(text string) string { return c.scope().Text(text) }

// suggester is an answer that holds command lines.
type suggester interface{ RewriteCommands(func(string) string) }

// Explain is Suggest for the commands in the hint of an error. It leaves err as it is.
func (c *Client) Explain(err error) error {
	refusal, ok := errors.AsType[*commands.Error](err)
	if !ok || !strings.Contains(refusal.Hint, "`") && refusal.Code != commands.Unauthorized {
		return err
	}
	explained := *refusal
	explained.Hint = c.SuggestIn(refusal.Hint)
	if refusal.Code == commands.Unauthorized {
		explained.Hint += c.options.signInAdvice()
	}
	return &explained
}
