package hint

import (
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"
)

const program = "taskledger "

// Scope holds the flags that lead a command to the caller's ledger and list. A field
// is empty if the command would get there without it.
type Scope struct{ File, Dir, URL, NATS, Creds, TLSCA, TLSCert, TLSKey, Ledger, List string }

// wholeLedger lists the verbs that take no list and no export.
var wholeLedger = []string{"connect", "doctor", "repair", "restore", "serve", "shutdown", "status", "token"}

// Command adds the flags that a suggested command line lacks. It can be applied twice.
func (s Scope) Command(line string) string {
	rest, ours := strings.CutPrefix(line, program)
	// Split also gives the words before a quote that a user's command leaves open.
	words, _ := shellquote.Split(rest)
	if end := slices.Index(words, "--"); end >= 0 {
		words = words[:end]
	}
	if !ours || slices.Contains(words, "--help") {
		return line
	}
	verb := words
	for len(verb) > 2 && strings.HasPrefix(verb[0], "--") {
		verb = verb[2:]
	}
	if len(verb) == 0 || verb[0] == "setup" {
		return line
	}
	if slices.Contains(wholeLedger, verb[0]) {
		s.File, s.List = "", ""
	}
	var flags []string
	for _, flag := range [][2]string{
		{"--file", s.File}, {"--dir", s.Dir}, {"--url", s.URL}, {"--nats", s.NATS}, {"--creds", s.Creds},
		{"--tls-ca", s.TLSCA}, {"--tls-cert", s.TLSCert}, {"--tls-key", s.TLSKey},
		{"--ledger", s.Ledger}, {"--list", s.List},
	} {
		if flag[1] != "" && !slices.Contains(words, flag[0]) {
			flags = append(flags, shellquote.Join(flag[:]...)+" ")
		}
	}
	return program + strings.Join(flags, "") + rest
}

// Text is Command for each command that stands between backticks in a sentence of ours.
func (s Scope) Text(text string) string {
	parts := strings.Split(text, "`")
	for i := 1; i < len(parts)-1; i += 2 {
		parts[i] = s.Command(parts[i])
	}
	return strings.Join(parts, "`")
}
