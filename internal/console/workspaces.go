package console

import (
	"net/http"
	"slices"
	"strings"

	corev1alpha1 "github.com/atoll-dev/atoll/api/core/v1alpha1"
	directoryv1 "github.com/atoll-dev/atoll/api/directory/v1"
)

const (
	workspacesPerPage = 100
	// A branch shows its first few children, while the page has room for them.
	childrenPerBranch = 20
	maxBranches       = 250
)

// branch is a workspace in the tree. Href is empty for one that the user may not enter.
type branch struct {
	Name, Href, Type, Phase string
	Entry                   directoryv1.Entry
	// Below counts the workspaces under it, and Subtree shows them.
	Below    int
	Subtree  string
	Shown    []*branch
	Unshown  int
	children []*branch
}

type workspaceTree struct {
	Search   search
	Under    place
	Total    int
	Top      *branch
	Branches []*branch
	Pager    pager
}

func workspacesPage(v *visit) (any, error) {
	v.title = "Workspaces"
	directory, err := ask[directoryv1.List](v, v.api, call{path: route(directoryv1.Path)})
	if err != nil && codeOf(err) == http.StatusForbidden {
		// The user has lost the workspace in which they signed in.
		directory, err = ask[directoryv1.List](v, v.api.workspace(corev1alpha1.Root), call{path: route(directoryv1.Path)})
	}
	if err != nil {
		return nil, err
	}
	tree := workspaceTree{Search: v.search("q"), Under: place(v.query.Get("under")), Total: len(directory.Items)}
	if tree.Search != "" {
		found := slices.DeleteFunc(directory.Items, func(e directoryv1.Entry) bool { return !tree.Search.finds(e.Path) })
		found, tree.Pager = paged(v, "page", "workspace", workspacesPerPage, found)
		for _, entry := range found {
			b := &branch{Name: entry.Path}
			b.describe(entry)
			tree.Branches = append(tree.Branches, b)
		}
		return tree, nil
	}
	if tree.Top = grow(directory.Items)[string(tree.Under)]; tree.Top == nil {
		return nil, refusal(http.StatusNotFound, "you may enter no workspace at or below %s", tree.Under)
	}
	tree.Branches, tree.Pager = paged(v, "page", "workspace", workspacesPerPage, tree.Top.children)
	unfold(tree.Branches)
	return tree, nil
}

func (b *branch) describe(entry directoryv1.Entry) {
	b.Entry, b.Href, b.Type = entry, place(entry.Path).Fleet(), entry.Type[strings.LastIndex(entry.Type, ":")+1:]
	if entry.Phase != string(corev1alpha1.PhaseReady) {
		b.Phase = entry.Phase
	}
}

// grow returns the branches by path. The one at "" holds the roots.
func grow(entries []directoryv1.Entry) map[string]*branch {
	branches := map[string]*branch{"": {}}
	for _, entry := range entries {
		parent, path := branches[""], ""
		for name := range strings.SplitSeq(entry.Path, ":") {
			if path = strings.TrimPrefix(path+":"+name, ":"); branches[path] == nil {
				branches[path] = &branch{Name: name, Subtree: subtree(path)}
				parent.children = append(parent.children, branches[path])
			}
			parent.Below++
			parent = branches[path]
		}
		parent.describe(entry)
	}
	return branches
}

// unfold shows children, level by level, until the page is full.
func unfold(top []*branch) {
	for queue, i := slices.Clone(top), 0; i < len(queue); i++ {
		b := queue[i]
		if shown, unshown := first(b.children, childrenPerBranch); len(queue)+len(shown) <= maxBranches {
			b.Shown, b.Unshown, queue = shown, unshown, append(queue, shown...)
		}
	}
}
