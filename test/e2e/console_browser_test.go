//go:build browser

package e2e

import (
	"context"
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/atoll-dev/atoll/test/rig"
)

// tab is a page in headless Chromium. An exception or a breach of the content security policy fails its test.
type tab struct {
	t   *testing.T
	ctx context.Context
}

// openTab starts Chromium. chromedp turns its sandbox off only for root, and its background networking always.
func openTab(t *testing.T) tab {
	t.Helper()
	program, err := exec.LookPath("chromium")
	must(t, err)
	allocator, stop := chromedp.NewExecAllocator(t.Context(), append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(program), chromedp.DisableGPU, chromedp.IgnoreCertErrors, chromedp.StartTimeout(patience), chromedp.WindowSize(1280, 800),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
	)...)
	ctx, closeTab := chromedp.NewContext(allocator)
	must(t, chromedp.Do(ctx))
	messages, done := chromedp.Console(ctx), make(chan struct{})
	go func() {
		defer close(done)
		for message, err := range messages {
			if err == nil && (message.IsException() || message.Source == "security" && strings.Contains(message.Text, "Content Security Policy")) {
				t.Errorf("the browser says: %s", message)
			}
		}
	}()
	t.Cleanup(func() {
		closeTab()
		stop()
		<-done
	})
	return tab{t, ctx}
}

func (b tab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, patience)
	defer cancel()
	must(b.t, chromedp.Do(ctx, steps...))
}

// await waits until an expression's value, as text, has the phrases.
func (b tab) await(expression string, phrases ...string) {
	b.t.Helper()
	eventually(b.t, func() error {
		text, err := chromedp.Run(b.ctx, chromedp.Evaluate[string]("String("+expression+")"))
		if err != nil {
			return fmt.Errorf("%s: %w", expression, err)
		}
		return lacksAny(words(text), phrases...)
	})
}

func (b tab) shows(phrases ...string) {
	b.t.Helper()
	b.await("document.readyState === 'complete' && document.body.innerText", phrases...)
}

// press focuses an element, and types there.
func (b tab) press(selector, keys string) {
	b.t.Helper()
	b.await(fmt.Sprintf("(e => (e?.focus(), e === document.activeElement))(document.querySelector(%q))", selector), "true")
	b.do(chromedp.KeyEvent(keys))
}

func (b tab) prefer(scheme string) {
	b.t.Helper()
	_, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}})
	must(b.t, err)
}

func TestTheConsoleInABrowser(t *testing.T) {
	t.Parallel()
	const markup = "<img src=x onerror=alert(1)>"
	hub := ownHub(t, rig.HubOptions{Flags: []string{rig.AllowLoopback}})
	s, b := inWorkspace(t, hub, "root", "").child("shop"), openTab(t)
	home := hub.URL + "/console/" + s.page("")

	t.Log("The link signs in, and the grid fills without a reload.")
	b.do(chromedp.Navigate(s.atoll("console")))
	b.shows("Join a cluster first", "Live")
	b.await("window.unreloaded = true", "true")
	s.joinChild("eu-1")
	us := s.joinChild("us-1")
	b.shows("Nothing is placed yet")
	s.apply(documents(configMapYAML("note", "text: first"), passwordYAML("swordfish"), stagedYAML("stages: [{name: canary, clusters: {names: [eu-1]}}]", "")))
	b.shows("2 Ready")
	s.awaitPhase("Complete")
	b.await("window.unreloaded", "true")

	t.Log("The keyboard moves in the grid, and the focus follows its cell when trouble moves that to the front.")
	b.press(".grid a[tabindex='0']", kb.ArrowRight)
	b.await("document.activeElement.href", "/app/us-1")
	s.apply(stagedYAML("stages: [{name: canary, clusters: {names: [eu-1]}}, {name: america, approval: true}]", ", driftPolicy: Report"))
	s.atoll("status", "--wait")
	us.kubectl("patch", "configmap/note", "-p", fmt.Sprintf(`{"data":{"text":%q}}`, markup))
	b.await("document.querySelector('a.cell.trouble') === document.querySelector('a.cell') && document.activeElement.matches('.trouble')", "true")
	b.do(chromedp.KeyEvent(kb.Enter))
	b.shows("default/app on us-1", "Drifted", "- text: "+markup, "+ text: first")

	t.Log("A rollout is paused, resumed, approved and undone, and an update loses nothing that is typed.")
	b.do(chromedp.Navigate(home + "rollouts/default/app"))
	b.press("#pause summary", kb.Enter)
	b.press("#pause input", "freeze")
	s.apply(configMapYAML("note", "text: second"))
	b.shows("Awaiting approval", `data.text "first" "second"`)
	b.do(chromedp.KeyEvent(kb.Enter))
	b.shows("Paused by", ": freeze")
	b.press("#resume button", kb.Enter)
	s.awaitPhase("AwaitingApproval america")
	b.press("form[action$=approve] button", kb.Enter)
	b.shows("revision 2", "has passed every stage", "Approved for america by")
	us.has("configmap/note", ".data.text", "second")
	b.press("#undo summary", kb.Enter)
	b.press("#undo button", kb.Enter)
	us.awaitField("configmap/note", ".data.text", "first")

	t.Log("A Secret's values are shown when asked for, and the search is a key away.")
	b.do(chromedp.Navigate(home + "objects/core/v1/secrets/default/login"))
	b.shows("password: (hidden)")
	b.press("#reveal button", kb.Enter)
	b.shows("password: c3dvcmRmaXNo")
	// Unlike a keyboard, chromedp types a character even if the page has taken its key.
	b.do(chromedp.Navigate(hub.URL), chromedp.KeyEvent("/"+kb.Backspace+"us-"+kb.Enter))
	b.shows("root:shop:us-1")

	t.Log("Every view fits a narrow screen, and loads nothing from elsewhere.")
	b.do(chromedp.EmulateViewport(375, 700))
	for _, path := range []string{
		"placements/default/app", "placements/default/app/us-1", "rollouts", "rollouts/default/app", "clusters", "clusters/eu-1", "apis", "credentials",
		"objects", "objects/core/v1/configmaps", "objects/core/v1/configmaps/default/note", "",
	} {
		b.do(chromedp.Navigate(home + path))
		b.await(`[location.pathname, document.querySelector(".cause"), document.documentElement.scrollWidth <= 375,
			performance.getEntriesByType("resource").every(r => r.name.startsWith(location.origin))]`, path+",,true,true")
	}

	t.Log("It is light or dark as the system is, or as the user chooses.")
	const isDark = "getComputedStyle(document.body).backgroundColor.match(/\\d+/)[0] < 128"
	b.prefer("light")
	b.await(isDark, "false")
	b.prefer("dark")
	b.await(isDark, "true")
	b.press("#theme", kb.Enter)
	b.await(isDark, "false")

	t.Log("It says when it has lost the hub, keeps what it had, and is still signed in when the hub is back.")
	b.shows("Live")
	must(t, hub.Stop())
	b.shows("has lost the hub", "1 placement on 2 clusters")
	must(t, hub.Start(t.Context()))
	s.kubectl("delete", "placement/app", "--wait=false")
	b.shows("Live", "Nothing is placed yet")
	b.await("document.getElementById('lost').textContent === ''", "true")
}
