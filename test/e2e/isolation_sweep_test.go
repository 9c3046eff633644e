package e2e

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
)

// private is the name and the label of the objects that the sweep goes after.
const private = "private"

// served is a resource or a subresource that discovery lists.
type served struct {
	metav1.APIResource
	groupVersion string
}

func (s *shell) discover() (all []served) {
	s.t.Helper()
	_, lists, err := s.client().Discovery().ServerGroupsAndResources()
	must(s.t, err)
	for _, list := range lists {
		for _, resource := range list.APIResources {
			all = append(all, served{resource, list.GroupVersion})
		}
	}
	return all
}

func (r served) can(verb string) bool { return slices.Contains(r.Verbs, verb) }

// path returns the path of an object, or of the collection if name is empty. A subresource always has an object.
func (r served) path(namespace, name string) string {
	path := "/apis/" + r.groupVersion
	if r.groupVersion == "v1" {
		path = "/api/v1"
	}
	if r.Namespaced && namespace != "" {
		path += "/namespaces/" + namespace
	}
	if resource, subresource, ok := strings.Cut(r.Name, "/"); ok {
		return path + "/" + resource + "/" + private + "/" + subresource
	}
	return strings.TrimSuffix(path+"/"+r.Name+"/"+name, "/")
}

// attempt is one request, with a path inside a workspace.
type attempt struct{ method, path, body string }

func (r served) attempt(t *testing.T, verb string) attempt {
	all, one := r.path("default", ""), r.path("default", private)
	body := fmt.Sprintf(`{"apiVersion": %q, "kind": %q, "metadata": {"name": %q, "labels": {%[3]q: "yes"}}}`, r.groupVersion, r.Kind, private)
	a, known := map[string]attempt{
		"get":              {http.MethodGet, one, ""},
		"list":             {http.MethodGet, r.path("", ""), ""},
		"watch":            {http.MethodGet, all + "?watch=true&timeoutSeconds=1", ""},
		"create":           {http.MethodPost, all, body},
		"update":           {http.MethodPut, one, body},
		"patch":            {http.MethodPatch, one, `{"metadata": {"labels": {"touched": "yes"}}}`},
		"delete":           {http.MethodDelete, one, ""},
		"deletecollection": {http.MethodDelete, all + "?labelSelector=" + private, ""},
	}[verb]
	if !known {
		t.Fatalf("%s has the verb %s, which the sweep does not know how to try", r.Name, verb)
	}
	return a
}

// caller makes many requests as one user, from any goroutine.
type caller struct {
	*shell
	http *http.Client
}

func (s *shell) caller() caller {
	client, err := rest.HTTPClientFor(s.config())
	must(s.t, err)
	return caller{s, client}
}

// try makes an attempt through a door, which is the start of the path.
func (c caller) try(door string, a attempt) (int, string) {
	request, err := http.NewRequestWithContext(c.t.Context(), a.method, c.hub.URL+door+a.path, strings.NewReader(a.body))
	if err != nil {
		return 0, err.Error()
	}
	if request.Header.Set("Content-Type", "application/json"); a.method == http.MethodPatch {
		request.Header.Set("Content-Type", "application/merge-patch+json")
	}
	response, err := c.http.Do(request)
	if err != nil {
		return 0, err.Error()
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if err != nil {
		return 0, err.Error()
	}
	return response.StatusCode, string(answer)
}

// inventory has the UID of each object in a workspace, and whether it is one that the sweep goes after.
type inventory map[string]bool

func (c caller) inventory(resources []served) inventory {
	found := inventory{}
	for _, r := range resources {
		if !r.can("list") {
			continue
		}
		code, answer := c.try("/clusters/"+c.path, r.attempt(c.t, "list"))
		equal(c.t, "the owner's list of "+r.Name, code, http.StatusOK)
		var list metav1.PartialObjectMetadataList
		must(c.t, json.Unmarshal([]byte(answer), &list))
		for _, item := range list.Items {
			found[string(item.UID)] = item.Labels[private] != "" && item.Labels["touched"] == "" && item.DeletionTimestamp == nil
		}
	}
	delete(found, "")
	return found
}

var anyUID = regexp.MustCompile(`"uid":"([^"]+)"`)

func (i inventory) showsIn(answer string) bool {
	return slices.ContainsFunc(anyUID.FindAllStringSubmatch(answer, -1), func(uid []string) bool {
		_, has := i[uid[1]]
		return has
	})
}

// continueTokens returns a real token of a workspace's, and some that are made to lead out of a list's own range.
func (r served) continueTokens(owner caller, id string) []string {
	_, answer := owner.try("/clusters/"+owner.path, attempt{http.MethodGet, r.path("", "") + "?limit=1", ""})
	var list metav1.List
	_ = json.Unmarshal([]byte(answer), &list)
	tokens := []string{list.Continue}
	for _, start := range []string{"../../../" + id + "/", "/atoll/" + id + "/", id + "/", "/"} {
		token := fmt.Appendf(nil, `{"v": "meta.k8s.io/v1", "rv": -1, "start": %q}`, start)
		tokens = append(tokens, base64.RawURLEncoding.EncodeToString(token))
	}
	return tokens
}

func TestNoResourceOrVerbReachesAnotherWorkspaceByAnyDoor(t *testing.T) {
	t.Parallel()
	victim, other := newWorkspace(t), newWorkspace(t)
	for s, user := range map[*shell]string{victim: developer, other: outsider} {
		s.makeAdmin(user)
		s.kubectl("create", "clusterrolebinding", "robot", "--clusterrole=cluster-admin", "--serviceaccount=default:default")
		s.define(widgetsYAML("type: string"))
		s.apply(typeYAML("own", "initializer: true, terminator: true"))
		s.atoll("api", "bind", s.export("own", westernCRD("Cowboy", "v1"), "--claim", "configmaps=*", "--claim", "secrets=*"), "--accept-claims")
	}
	victim.apply(documents(workloadYAML("Deployment", private, ""), serviceYAML(private, "ports: [{port: 80}]")))
	victimID, otherID, resources := victim.clusterName(), other.clusterName(), victim.discover()
	owner, neighbour, robot := victim.as(developer).caller(), other.as(outsider).caller(), other.asAccount().caller()
	for _, r := range resources {
		// Each kind that needs no more than a name gets an object.
		if r.can("create") && r.can("list") {
			owner.try("/clusters/"+victim.path, r.attempt(t, "create"))
		}
	}
	secrets := owner.inventory(resources)

	ownExport, victimsExport := "/services/apiexport/"+otherID+"/own/clusters/", "/services/apiexport/"+victimID+"/own/clusters/"
	closed := []string{
		"/clusters/" + victim.path, "/clusters/" + victimID, ownExport + victimID, victimsExport + "*", victimsExport + victimID,
		"/services/initializingworkspaces/" + otherID + ":own/clusters/" + victimID,
		"/services/terminatingworkspaces/" + otherID + ":own/clusters/" + victimID,
	}
	malformed := []string{"/clusters/*", "/clusters/" + otherID + "/../" + victimID, "/clusters/" + otherID + "%2F..%2F" + victimID}
	open := []string{"/clusters/" + other.path, ownExport + "*", ownExport + otherID, "/services/initializingworkspaces/" + otherID + ":own/clusters/*"}

	// The doors are real, and a leak would be noticed.
	configMaps := attempt{http.MethodGet, "/api/v1/configmaps", ""}
	for _, door := range []string{closed[0], closed[1], victimsExport + "*", victimsExport + victimID} {
		code, answer := owner.try(door, configMaps)
		equal(t, "the owner sees its objects through "+door, code == http.StatusOK && secrets.showsIn(answer), true)
	}
	for _, door := range open[:3] {
		code, answer := neighbour.try(door, configMaps)
		equal(t, door+": "+answer, code, http.StatusOK)
	}

	expect := func(c caller, door string, a attempt, allowed func(code int) bool) {
		if code, answer := c.try(door, a); !allowed(code) || secrets.showsIn(answer) {
			t.Errorf("%s %s%s: %d %.300s", a.method, door, a.path, code, answer)
		}
	}
	refused := func(code int) bool { return code == http.StatusUnauthorized || code == http.StatusForbidden }
	answered := func(code int) bool { return code != 0 }
	var watches sync.WaitGroup
	for _, r := range resources {
		for _, verb := range r.Verbs {
			a := r.attempt(t, verb)
			for _, door := range closed {
				expect(neighbour, door, a, refused)
				expect(robot, door, a, refused)
			}
			for _, door := range malformed {
				expect(neighbour, door, a, func(code int) bool { return code == http.StatusBadRequest })
			}
			// What the neighbour may do at home must stay there. Its creations would only get in the sweep's way.
			for _, door := range open {
				if verb == "watch" {
					watches.Go(func() { expect(neighbour, door, a, answered) })
				} else if verb != "create" {
					expect(neighbour, door, a, answered)
				}
			}
		}
		if !r.can("list") {
			continue
		}
		queries := []string{"labelSelector=" + private, "fieldSelector=metadata.name=" + private, "fieldSelector=metadata.namespace=" + url.QueryEscape("../../../"+victimID)}
		for _, token := range r.continueTokens(owner, victimID) {
			queries = append(queries, "limit=100&continue="+token)
		}
		for _, query := range queries {
			for _, door := range open[:2] {
				expect(neighbour, door, attempt{http.MethodGet, r.path("", "") + "?" + query, ""}, answered)
			}
		}
	}
	watches.Wait()

	after, targets := owner.inventory(resources), 0
	for uid, isTarget := range secrets {
		if isTarget {
			targets++
			equal(t, "the object "+uid+" is untouched", after[uid], true)
		}
	}
	if targets < 10 {
		t.Errorf("the sweep had only %d objects to go after", targets)
	}
}

func TestAnOwnerReferenceMeansNothingInAnotherWorkspace(t *testing.T) {
	t.Parallel()
	victim, other := newWorkspace(t), newWorkspace(t)
	victim.apply(configMapYAML("owner", "a: b"))
	dependent := func(finalizers string) string {
		return `{apiVersion: v1, kind: ConfigMap, metadata: {name: dependent, finalizers: [` + finalizers + `],
			ownerReferences: [{apiVersion: v1, kind: ConfigMap, name: owner, blockOwnerDeletion: true, uid: ` + victim.get("configmap/owner", ".metadata.uid") + `}]}}`
	}
	victim.apply(dependent(""))
	other.apply(documents(configMapYAML("owner", "a: b"), dependent("example.com/never")))

	// It is collected although its owner exists, which so stays unknown.
	other.awaitField("configmap/dependent", ".metadata.deletionGracePeriodSeconds", "0")
	other.kubectl("delete", "configmap/owner", "--cascade=foreground")
	victim.has("configmap/dependent", ".metadata.deletionTimestamp", "")
	// Nor does it hold up its owner's deletion.
	victim.kubectl("delete", "configmap/owner", "--cascade=foreground", "--timeout="+patience.String())
	victim.lacks("configmap/dependent")
}
