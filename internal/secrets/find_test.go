package secrets

import (
	encoding "encoding/base64"
	"math/rand/v2"
	"strings"
	"testing"
)

// noise gives n characters that look random. Keys are built with it, so that this file holds none.
func noise(n int) string { return strings.Repeat("Q7ZK4M2WB5", n/10+1)[:n] }

func pem(label, body string) string {
	return pemBegin + " " + label + pemDashes + body + pemEnd + " " + label + pemDashes
}

func keys() map[string]string {
	line := "MIIEvQ+/" + noise(56)
	all := map[string]string{
		"tlk.main.ci-bot." + noise(26):                           "taskledger token",
		"sk-ant-" + "api03-" + noise(40) + "_-" + noise(53):      "Anthropic key",
		"github_pat_" + noise(22) + "_" + noise(59):              "GitHub token",
		"glpat-" + noise(20):                                     "GitLab token",
		"glpat-" + noise(27) + ".01." + noise(9):                 "GitLab token",
		"ya29." + noise(100):                                     "Google token",
		"xoxb-" + "1234567890-1234567890123-" + noise(24):        "Slack token",
		"eyJ" + noise(30) + ".eyJ" + noise(50) + "." + noise(43): "JSON Web Token",
	}
	for _, key := range []string{
		pem("PRIVATE KEY", "\n"+line+"\n"+line+"\nAb==\n"),
		pem("OPENSSH PRIVATE KEY", " "+line+" "+line+" "),
		pem("PRIVATE KEY", `\n`+line+`\n`),
		pem("PGP PRIVATE KEY BLOCK", "\r\n\r\n"+line+"\r\n=abcd\r\n"),
		pem("RSA PRIVATE KEY", "\nProc-Type: 4,ENCRYPTED\nDEK-Info: AES-128-CBC,00\n\n"+line+"\n"),
		pemBegin + " EC PRIVATE KEY" + pemDashes + "\n" + line + "\n" + line,
	} {
		all[key] = "private key"
	}
	for _, shape := range shapes {
		if shape.rest == nil {
			all[shape.prefix+noise(shape.least)] = shape.kind
		}
	}
	return all
}

func TestEachShapeIsMaskedWholeWhereverItStands(t *testing.T) {
	for key, kind := range keys() {
		if found := Find(key); len(found) != 1 || found[0] != (Match{0, len(key), kind}) {
			t.Errorf("%s: found %v in %q", kind, found, key)
		}
		for _, around := range []string{
			"use @.", "KEY=@\nnext", `{"key":"@"}`, `one\n@\ntwo`, "https://me:@?a", "a%3D@&b", "\x1b[1;32m@\x1b[0m",
			"clé «@»", "@, @", "MY_KEY_@",
		} {
			got, want := Mask(strings.ReplaceAll(around, "@", key)), strings.ReplaceAll(around, "@", Redacted)
			if got != want {
				t.Errorf("%s: got %q, want %q", kind, got, want)
			}
		}
	}
}

func TestAnAWSSecretKeyIsKnownByItsName(t *testing.T) {
	key := "a/b+" + noise(36)
	for _, name := range []string{"AWS_SECRET_ACCESS_KEY=", "aws_secret_access_key = ", `"aws_secret_access_key": "`} {
		if got := Mask(name + key + "\n"); got != name+Redacted+"\n" {
			t.Errorf("got %q", got)
		}
	}
	if Mask(key) != key {
		t.Error("base64 was masked without the name")
	}
}

func TestLookalikesAreLeft(t *testing.T) {
	commit := strings.Repeat("9fceb02d", 5)
	texts := []string{
		commit, "0192f3a4-7b1c-7def-8a90-1234567890ab", "task-" + noise(48), "sk-" + commit,
		"sk-ant-keys-are-read-from-the-environment-at-start", "ghp_" + strings.Repeat("x", 36), "ghp_" + noise(35),
		"sk-ant-" + "api03-" + strings.Repeat("X", 90), "AKIA" + noise(17), "AKIA" + noise(16) + "a",
		"AIza" + noise(60),
		"npm_config_registry_of_the_whole_company_and_more", "eyJ" + noise(80), "tlk.main.alice.RANDOM",
		pem("CERTIFICATE", "\n"+noise(64)+"\n"), pem("PUBLIC KEY", "\n"+noise(64)+"\n"), pem("PRIVATE KEY", "\n...\n"),
		pem("PRIVATE KEY", " fails since "+commit+", as does "),
	}
	bytes := make([]byte, 1<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(bytes)
	texts = append(texts, encoding.StdEncoding.EncodeToString(bytes), encoding.URLEncoding.EncodeToString(bytes))
	for _, text := range texts {
		for _, match := range Find(text) {
			t.Errorf("%q was taken for a %s", text[match.Start:match.End], match.Kind)
		}
	}
}

func FuzzFind(f *testing.F) {
	for key := range keys() {
		f.Add("a " + key + " b")
	}
	f.Fuzz(func(t *testing.T, text string) {
		end := 0
		for _, match := range Find(text) {
			if match.Start < end || match.End <= match.Start || match.End > len(text) {
				t.Fatalf("%v follows %d in %q", match, end, text)
			}
			end = match.End
		}
	})
}

func BenchmarkFind(b *testing.B) {
	for name, piece := range map[string]string{
		"prose": "Fix the retry in internal/storage/journal.go, which " +
			"9fceb02d0ae598e95dc970b74767f19372d61af8 broke. ",
		"prefixes": "sk-ant-eyJ-tlk.",
	} {
		b.Run(name, func(b *testing.B) {
			text := strings.Repeat(piece, 1000)
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				Find(text)
			}
		})
	}
}
