package console

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"html/template"
	"io/fs"
	"net/http"
	"path"
	"strings"
	"time"

	"golang.org/x/text/language"
	"golang.org/x/text/message"
	"k8s.io/apimachinery/pkg/util/duration"

	"github.com/atoll-dev/atoll/internal/view"
)

// templates are the pages by name. Each has "view", which is the part that changes, and "layout" around that.
// They are parsed when the first is drawn.
type templates func() map[string]*template.Template

func parseTemplates() map[string]*template.Template {
	shared := template.Must(template.New("").Funcs(template.FuncMap{
		"number": number, "count": count, "join": strings.Join, "names": view.Names, "clip": clip,
		"age":   func(t time.Time) string { return duration.HumanDuration(time.Since(t)) },
		"stamp": func(t time.Time) string { return t.UTC().Format(time.RFC3339) },
	}).ParseFS(files, "templates/shared/*.html"))
	names, _ := fs.Glob(files, "templates/*.html") // The pattern is well formed.
	all := map[string]*template.Template{}
	for _, name := range names {
		all[strings.TrimSuffix(path.Base(name), ".html")] = template.Must(template.Must(shared.Clone()).ParseFS(files, name))
	}
	return all
}

// frame is what a template is given.
type frame struct {
	Title, Section, User string
	At                   place
	// Live is set on a page that follows changes.
	Live bool
	// Page is of the type that the template's loader returns.
	Page any

	template string
}

func (t templates) draw(part string, f frame) ([]byte, error) {
	var out bytes.Buffer
	err := t()[f.template].ExecuteTemplate(&out, part, f)
	return out.Bytes(), err
}

func (t templates) write(w http.ResponseWriter, code int, f frame) {
	html, err := t.draw("layout", f)
	if err != nil {
		http.Error(w, "drawing the page: "+err.Error(), http.StatusInternalServerError)
		return
	}
	_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(patience))
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(code)
	_, _ = w.Write(html)
}

func serveAsset(w http.ResponseWriter, r *http.Request) {
	content, err := fs.ReadFile(files, "assets/"+r.PathValue("file"))
	if err != nil {
		http.NotFound(w, r)
		return
	}
	w.Header().Set("Cache-Control", "no-cache")
	w.Header().Set("ETag", fmt.Sprintf(`"%x"`, sha256.Sum256(content)))
	http.ServeContent(w, r, r.PathValue("file"), time.Time{}, bytes.NewReader(content))
}

func number(n int) string { return message.NewPrinter(language.English).Sprint(n) }

func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return number(n) + " " + noun
}

// clip bounds a text that a user or a member wrote.
func clip(text string) string {
	if short := fmt.Sprintf("%.1000s", text); len(short) < len(text) {
		return short + "…"
	}
	return text
}
