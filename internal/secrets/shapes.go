package secrets

import "strings"

// shape is a credential that begins with a prefix of its issuer's.
type shape struct {
	kind, prefix string
	// The prefix is followed by at least least characters of body, and if exact by no more.
	body  alphabet
	least int
	exact bool
	// rest measures what follows the prefix, where that has a structure. Zero means no match.
	rest func(text string) int
}

// shapes has only what nothing else looks like. Where an issuer has several lengths, or has
// changed them, least is below them all.
var shapes = [...]shape{
	{kind: "taskledger token", prefix: "tlk.", rest: ledgerToken},
	{kind: "Anthropic key", prefix: "sk-ant-", body: word, least: 32},
	{kind: "OpenAI key", prefix: "sk-proj-", body: word, least: 32},
	{kind: "OpenAI key", prefix: "sk-svcacct-", body: word, least: 32},
	{kind: "OpenAI key", prefix: "sk-admin-", body: word, least: 32},
	{kind: "OpenAI key", prefix: "sk-", body: alphanumeric, least: 48, exact: true},
	{kind: "OpenRouter key", prefix: "sk-or-v1-", body: alphanumeric, least: 64},
	{kind: "Google key", prefix: "AIza", body: word, least: 35, exact: true},
	{kind: "Google token", prefix: "ya29.", rest: googleToken},
	{kind: "Google client secret", prefix: "GOCSPX-", body: word, least: 28},
	{kind: "Groq key", prefix: "gsk_", body: alphanumeric, least: 48},
	{kind: "xAI key", prefix: "xai-", body: alphanumeric, least: 70},
	{kind: "Perplexity key", prefix: "pplx-", body: alphanumeric, least: 48},
	{kind: "Hugging Face token", prefix: "hf_", body: alphanumeric, least: 34, exact: true},
	{kind: "GitHub token", prefix: "ghp_", body: alphanumeric, least: 36},
	{kind: "GitHub token", prefix: "gho_", body: alphanumeric, least: 36},
	{kind: "GitHub token", prefix: "ghu_", body: alphanumeric, least: 36},
	{kind: "GitHub token", prefix: "ghs_", body: alphanumeric, least: 36},
	{kind: "GitHub token", prefix: "ghr_", body: alphanumeric, least: 36},
	{kind: "GitHub token", prefix: "github_pat_", body: word, least: 60},
	{kind: "GitLab token", prefix: "glpat-", rest: gitLabToken},
	{kind: "GitLab token", prefix: "gldt-", rest: gitLabToken},
	{kind: "GitLab token", prefix: "glrt-", rest: gitLabToken},
	{kind: "AWS access key", prefix: "AKIA", body: upper | digit, least: 16, exact: true},
	{kind: "AWS access key", prefix: "ASIA", body: upper | digit, least: 16, exact: true},
	{kind: "Slack token", prefix: "xoxb-", body: word, least: 24},
	{kind: "Slack token", prefix: "xoxp-", body: word, least: 24},
	{kind: "Slack token", prefix: "xoxe-", body: word, least: 24},
	{kind: "Slack token", prefix: "xapp-1-", body: word, least: 24},
	{kind: "Stripe key", prefix: "sk_live_", body: alphanumeric, least: 24},
	{kind: "Stripe key", prefix: "rk_live_", body: alphanumeric, least: 24},
	{kind: "Stripe key", prefix: "sk_test_", body: alphanumeric, least: 24},
	{kind: "Stripe key", prefix: "rk_test_", body: alphanumeric, least: 24},
	{kind: "npm token", prefix: "npm_", body: alphanumeric, least: 36, exact: true},
	{kind: "PyPI token", prefix: "pypi-AgE", body: word, least: 50},
	{kind: "DigitalOcean token", prefix: "dop_v1_", body: alphanumeric, least: 64},
	{kind: "DigitalOcean token", prefix: "doo_v1_", body: alphanumeric, least: 64},
	{kind: "Atlassian token", prefix: "ATATT3", body: word | sign, least: 180},
	{kind: "1Password token", prefix: "ops_eyJ", body: word | sign, least: 250},
	{kind: "age key", prefix: "AGE-SECRET-KEY-1", body: upper | digit, least: 58},
	{kind: "NATS seed", prefix: "SUA", body: upper | digit, least: 55, exact: true},
	{kind: "JSON Web Token", prefix: "eyJ", rest: webToken},
}

// length measures the credential in what follows the prefix, or gives zero.
func (s *shape) length(text string) int {
	if s.rest != nil {
		return s.rest(text)
	}
	if !random(text, s.body, s.least) {
		return 0
	}
	if !s.exact {
		return span(text, s.body)
	}
	if len(text) > s.least && (s.body | alphanumeric).has(text[s.least]) {
		return 0
	}
	return s.least
}

// random reports whether a text begins with n characters of an alphabet that are neither
// a placeholder, such as xxxx, nor words-with-dashes.
func random(text string, of alphabet, n int) bool {
	start := head(text, n)
	if span(start, of) < n || strings.Trim(start[n/2:], "xX0-_") == "" {
		return false
	}
	return span(start, lower|dash) < n || strings.Count(start, "-")+strings.Count(start, "_") < 2
}

// dotted measures a token of several parts. A dot that ends a sentence is not of it.
func dotted(text string, least int) int {
	if !random(text, word|dot, least) {
		return 0
	}
	return len(strings.TrimRight(text[:span(text, word|dot)], "."))
}

func gitLabToken(text string) int { return dotted(text, 20) }
func googleToken(text string) int { return dotted(text, 40) }

// ledgerToken measures LEDGER.NAME.RANDOM, as package access makes it.
func ledgerToken(text string) int {
	const longestName, randomLength = 64, 26
	at := 0
	for range 2 {
		n := span(head(text[at:], longestName), word)
		if n == 0 || !strings.HasPrefix(text[at+n:], ".") {
			return 0
		}
		at += n + 1
	}
	if !random(text[at:], upper|digit, randomLength) {
		return 0
	}
	return at + span(text[at:], upper|digit)
}

// webToken measures a header, claims and a signature. Without the last, it opens nothing.
func webToken(text string) int {
	const longestHeader, shortestSignature = 512, 20
	at := span(head(text, longestHeader), word)
	if !strings.HasPrefix(text[at:], ".eyJ") {
		return 0
	}
	at += 1 + span(text[at+1:], word)
	if !strings.HasPrefix(text[at:], ".") || !random(text[at+1:], word, shortestSignature) {
		return 0
	}
	return at + 1 + span(text[at+1:], word)
}

// awsSecretKey finds the value in a text that begins with the name of that setting. By itself
// such a key is ordinary base64.
func awsSecretKey(text string) (from, to int) {
	const name, length = "aws_secret_access_key", 40
	if !strings.EqualFold(head(text, len(name)), name) {
		return 0, 0
	}
	value := strings.TrimLeft(text[len(name):], " \t=:\"'\\")
	if !random(value, base64, length) || span(head(value, length+1), base64) > length {
		return 0, 0
	}
	from = len(text) - len(value)
	return from, from + length
}
