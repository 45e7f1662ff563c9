package web

import (
	"bytes"
	"cmp"
	"context"
	"html/template"
	"maps"
	"net/http"
	"net/url"
	"sync"
	"time"

	"github.com/taskledger/taskledger/client"
	"github.com/taskledger/taskledger/commands"
	"github.com/taskledger/taskledger/events"
	"github.com/taskledger/taskledger/internal/api"
	"github.com/taskledger/taskledger/internal/query"
	"github.com/taskledger/taskledger/replay"
)

// listsInMenu bounds every page. The mirror makes a list for each conversation.
const listsInMenu = 100

// frame is what all pages have around their content. All that decides what a
// page shows is in its URL, so that the URL can be shared.
type frame struct {
	query.LocateResult
	View, Title string
	List, Agent string
	Lists       []replay.Summary
	MoreLists   int
	// At is the moment shown, or nil for the present.
	At     *replay.Point
	Export bool
	// Role is that of the person's token on a team's server.
	Role    commands.Role
	Content template.HTML
	// Suggest gives a command line the flags that lead to this list.
	Suggest func(line string) string

	path  string
	query url.Values
}

// request is what a view is loaded from.
type request struct {
	*frame
	client *client.Client
	id     string // the task in the path
}

// A loader gives the data for the template of its view.
type loader func(ctx context.Context, r request) (any, error)

// failure is the view of an error.
type failure struct {
	*frame
	Error *commands.Error
}

func (d *Dashboard) page(view string, load loader) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		options := d.client.Options()
		f := &frame{
			View: view, List: options.List, Agent: options.Agent, Export: options.Export != nil, path: r.URL.Path,
			query: r.URL.Query(), Role: d.role,
		}
		var data any
		c, err := d.clientFor(r)
		if err == nil {
			f.Suggest = c.Suggest
			err = f.load(r.Context(), c)
		}
		if err == nil {
			data, err = load(r.Context(), request{f, c, r.PathValue("id")})
		}
		status, name := http.StatusOK, view
		if err != nil {
			err = cmp.Or(c, d.client).Explain(err)
			status, name, data = statusOf(err), "failure", failure{f, commands.AsError(err)}
		}
		var content bytes.Buffer
		if err := templates().ExecuteTemplate(&content, name, data); err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
		f.Content = template.HTML(content.String()) // a template has just escaped it
		writePage(w, status, "frame", f)
	}
}

func (f *frame) load(ctx context.Context, c *client.Client) (err error) {
	f.List = c.Options().List
	if at := f.Param("at"); at != "" {
		point, err := replay.ParsePoint(at, time.Local)
		if err != nil {
			return commands.Invalid.Errorf("%v", err).
				WithHint("Correct “at” in the address, or go back to the present.")
		}
		f.At = &point
	}
	if f.LocateResult, err = client.Query(ctx, c, query.Locate{At: f.At}); err != nil {
		return err
	}
	lists, err := client.Query(ctx, c, replay.Lists{Recent: listsInMenu})
	f.Lists, f.MoreLists = lists.Lists, lists.More
	return err
}

// Param is a parameter of the page's URL.
func (f *frame) Param(name string) string { return f.query.Get(name) }

// Past reports whether the URL names a moment.
func (f *frame) Past() bool { return f.Param("at") != "" }

// CanAct reports whether the page shows the present of a live ledger, to someone who may change it.
func (f *frame) CanAct() bool { return !f.Past() && !f.Export && f.Role != commands.RoleAuditor }

// CanForce reports whether that person may also end the claims of others, and answer approvals.
func (f *frame) CanForce() bool { return f.CanAct() && f.Role != commands.RoleAgent }

// Origin is the slider's first position: just before the list's first event.
func (f *frame) Origin() uint64 { return max(f.First, 1) - 1 }

// Seq is the slider's position.
func (f *frame) Seq() uint64 {
	if f.Event == nil {
		return f.Origin()
	}
	return f.Event.Seq
}

// To links to another view of this list and moment, with pairs of parameters
// and values set. An empty value removes its parameter.
func (f *frame) To(path string, pairs ...string) string {
	return link(path, url.Values{"token": {f.Param("token")}, "list": {f.List}, "at": {f.Param("at")}}, pairs)
}

// With is To for this very page, and keeps its other parameters.
func (f *frame) With(pairs ...string) string { return link(f.path, maps.Clone(f.query), pairs) }

// TaskURL links to a task's page.
func (f *frame) TaskURL(id events.TaskID) string { return f.To("/task/" + id.String()) }

func link(path string, query url.Values, pairs []string) string {
	for i := 0; i < len(pairs); i += 2 {
		query.Set(pairs[i], pairs[i+1])
	}
	maps.DeleteFunc(query, func(_ string, values []string) bool { return values[0] == "" })
	return (&url.URL{Path: path, RawQuery: query.Encode()}).String()
}

var templates = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("").Funcs(templateFuncs()).ParseFS(files, "templates/*.html"))
})

func writePage(w http.ResponseWriter, status int, name string, data any) {
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(status)
	_ = templates().ExecuteTemplate(w, name, data) // it fails when the browser has gone
}

func statusOf(err error) int {
	switch commands.AsError(err).Code {
	case commands.Invalid, commands.TooLarge:
		return http.StatusBadRequest
	case commands.NotFound:
		return http.StatusNotFound
	case commands.Unauthorized:
		return api.HTTPStatus(commands.AsError(err))
	case commands.Unavailable, commands.Damaged:
		return http.StatusServiceUnavailable
	}
	return http.StatusConflict
}
