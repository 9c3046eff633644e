package workspace

import (
	"context"
	"fmt"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	tenancyv1 "github.com/atoll-dev/atoll/api/tenancy/v1alpha1"
	"github.com/atoll-dev/atoll/internal/cli/client"
)

// parallelLists is how many workspaces are listed at once.
const parallelLists = 16

// Node is a workspace in a tree.
type Node struct {
	Path string
	// Object is the Workspace in its parent. The top of a tree has none.
	Object   *tenancyv1.Workspace
	Children []*Node
	// Closed is set if the user may not list its children.
	Closed bool
}

// Tree returns top and all workspaces below it that the user can see.
func Tree(ctx context.Context, top *client.Workspace) (*Node, error) {
	root := &Node{Path: top.Path}
	for level := []*Node{root}; len(level) > 0; {
		lists, ctx := errgroup.WithContext(ctx)
		lists.SetLimit(parallelLists)
		for _, node := range level {
			lists.Go(func() error { return node.expand(ctx, top) })
		}
		if err := lists.Wait(); err != nil {
			return nil, err
		}
		var next []*Node
		for _, node := range level {
			next = append(next, node.Children...)
		}
		level = next
	}
	return root, nil
}

func (n *Node) expand(ctx context.Context, hub *client.Workspace) error {
	workspace, err := hub.At(n.Path)
	if err != nil {
		return err
	}
	list, err := workspace.Children().List(ctx, metav1.ListOptions{})
	if n.Closed = apierrors.IsForbidden(err); n.Closed {
		return nil
	}
	if err != nil {
		return fmt.Errorf("in workspace %s: %w", n.Path, err)
	}
	for i, child := range list.Items {
		n.Children = append(n.Children, &Node{Path: n.Path + ":" + child.Name, Object: &list.Items[i]})
	}
	return nil
}

// Descendants returns all nodes below n, each before its children.
func (n *Node) Descendants() []*Node {
	var all []*Node
	for _, child := range n.Children {
		all = append(append(all, child), child.Descendants()...)
	}
	return all
}
