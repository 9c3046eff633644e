package console

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/atoll-dev/atoll/internal/console/session"
)

// loadTimeout bounds the reading of one page.
const loadTimeout = 45 * time.Second

// page is one kind of address. load returns what its template draws.
type page struct {
	section, template string
	load              func(*visit) (any, error)
}

// visit is one reading of a page.
type visit struct {
	context.Context
	request *http.Request
	query   url.Values
	at      place
	// api is the page's workspace, or else the user's home.
	api    api
	memory *memory
	title  string
}

// failure is the page of a refusal.
type failure struct {
	Heading, Message, Advice string
}

func (c *console) serve(p page) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodGet && r.Header.Get("Accept") == eventStream {
			c.follow(w, r, p)
			return
		}
		switch f, err := c.load(r.Context(), r, p, &memory{}); {
		case errors.Is(err, session.ErrUnknown):
			http.Redirect(w, r, signInPath+"?"+url.Values{"next": {r.URL.RequestURI()}}.Encode(), http.StatusSeeOther)
		case err != nil:
			c.templates.write(w, codeOf(err), f)
		default:
			c.templates.write(w, http.StatusOK, f)
		}
	})
}

// load reads a page. On failure the frame tells of that.
func (c *console) load(ctx context.Context, r *http.Request, p page, m *memory) (frame, error) {
	ctx, cancel := context.WithTimeout(ctx, loadTimeout)
	defer cancel()
	v, err := c.open(ctx, r)
	f := frame{Section: p.section, At: v.at, User: v.api.session.User, Live: r.Method == http.MethodGet, template: p.template}
	if v.memory = m; err == nil {
		f.Page, err = p.load(v)
		f.Title, err = v.title, c.checkRefusal(v, err)
	}
	if err != nil {
		told := failureOf(err)
		f.Title, f.Page, f.template = told.Heading, told, "failure"
	}
	return f, err
}

// open finds who is asking.
func (c *console) open(ctx context.Context, r *http.Request) (*visit, error) {
	s, err := c.sessionOf(ctx, r)
	v := &visit{Context: ctx, request: r, query: r.URL.Query(), at: place(r.PathValue("workspace"))}
	v.api = api{hub: c.Hub, session: s, browser: r}.workspace(cmp.Or(string(v.at), s.Home))
	return v, err
}

// checkRefusal tells credentials that have run out from those that are only good elsewhere.
func (c *console) checkRefusal(v *visit, err error) error {
	if err == nil || codeOf(err) != http.StatusUnauthorized {
		return err
	}
	home := v.api.session.Home
	if _, err := whoIs(v, v.api.workspace(home)); err == nil {
		return refusal(http.StatusForbidden, "your credentials are good in workspace %s, and not here", home)
	} else if mayPass(err) {
		return err
	}
	return session.ErrUnknown
}

func failureOf(err error) failure {
	switch code := codeOf(err); {
	case mayPass(err):
		return failure{"The hub cannot answer now", err.Error(), "Nothing is known to be gone. This page keeps trying."}
	case code == http.StatusForbidden:
		return failure{"You may not see this", err.Error(), "The console has your rights and no others. An admin of the workspace can give you a role."}
	case code == http.StatusNotFound:
		return failure{"Not found", err.Error(), "If it is created, it appears here."}
	default:
		return failure{"That address does not work", err.Error(), "Check it, or start again from the menu."}
	}
}

func missingPage(v *visit) (any, error) {
	return nil, refusal(http.StatusNotFound, "the console has no page at %s", v.request.URL.Path)
}

// problem returns why one part of a page is missing, or "".
func problem(err error) string {
	if err == nil {
		return ""
	}
	return err.Error()
}

// named returns the namespace and name in the page's address.
func (v *visit) named() (namespace, name string) {
	if namespace = v.request.PathValue("namespace"); namespace == noNamespace {
		namespace = ""
	}
	return namespace, v.request.PathValue("name")
}

// search is what a user has typed into a filter.
type search string

func (v *visit) search(parameter string) search {
	return search(strings.TrimSpace(v.query.Get(parameter)))
}

// finds reports whether each of its words is in one of the texts.
func (s search) finds(texts ...string) bool {
	if s == "" {
		return true
	}
	all := strings.ToLower(strings.Join(texts, " "))
	for word := range strings.FieldsSeq(strings.ToLower(string(s))) {
		if !strings.Contains(all, word) {
			return false
		}
	}
	return true
}
