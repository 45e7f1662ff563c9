package render_test

import (
	"testing"

	"github.com/taskledger/taskledger/internal/ui/render"
)

func TestMarkdownKeepsTextAsText(t *testing.T) {
	for text, want := range map[string]string{
		"Fix task_001 “Don't re-run” (now).": "Fix task_001 “Don't re-run” (now).",
		"@all, see #12 and GH-3 at deadbeef": "`@all`, see `#12` and `GH-3` at `deadbeef`",
		"![x](http://e.test/a.png) www.e.io": "`![x](http://e.test/a.png) www.e.io`",
		"<img src=x> a|b _c_ :+1:\n# Head":   "`<img src=x> a|b _c_ :+1: #` Head",
		"“$(id)” or &amp; (in /a/my b/c).":   "“`$(id)`” or `&amp;` (in `/a/my b/c`).",
		"run (`make test`), then ` @x":       "run (`` `make test` ``), then `` ` @x ``",
		"run (`make test`).":                 "run (`make test`).",
		"`a` @x `b`@y`c`":                    "`a` `@x` `` b`@y`c ``",
	} {
		if got := render.Markdown(text); got != want {
			t.Errorf("%q gave %q, want %q", text, got, want)
		}
	}
}
