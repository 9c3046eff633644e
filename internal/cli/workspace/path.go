package workspace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	corev1alpha1 "github.com/atoll-dev/atoll/api/core/v1alpha1"
	"github.com/atoll-dev/atoll/internal/cli/client"
)

const (
	// home stands for the user's home workspace.
	home = "~"
	// homes starts the path of each.
	homes = "user"
)

// Find returns the workspace that a user's path names, seen from another. It may not exist.
func Find(ctx context.Context, from *client.Workspace, path string) (*client.Workspace, error) {
	if path == home {
		return findHome(ctx, from)
	}
	current := from.Path
	if !isAbsolute(path) && !isAbsolute(current) {
		// The kubeconfig names its workspace by ID.
		self, err := from.LogicalClusters().Get(ctx, corev1alpha1.LogicalClusterName, metav1.GetOptions{})
		if err != nil {
			return nil, fmt.Errorf("finding the path of workspace %s: %w", current, err)
		}
		current = self.Annotations[corev1alpha1.PathAnnotation]
	}
	resolved, err := resolve(current, path)
	if err != nil {
		return nil, err
	}
	return from.At(resolved)
}

// findHome returns the user's home workspace, which the hub makes when it is first asked for.
func findHome(ctx context.Context, from *client.Workspace) (*client.Workspace, error) {
	root, err := from.At(client.Root)
	if err != nil {
		return nil, err
	}
	found, err := root.Children().Get(ctx, home, metav1.GetOptions{})
	if err != nil {
		return nil, err
	}
	return from.At(found.Spec.URL[strings.LastIndex(found.Spec.URL, "/")+1:])
}

// FindParent is Find for a workspace to create or delete. It returns the parent, and the name in it.
func FindParent(ctx context.Context, from *client.Workspace, path string) (*client.Workspace, string, error) {
	target, err := Find(ctx, from, path)
	if err != nil {
		return nil, "", err
	}
	last := strings.LastIndex(target.Path, ":")
	if last < 0 {
		return nil, "", errors.New("the workspace root always exists, and cannot be created or deleted")
	}
	parent, err := from.At(target.Path[:last])
	return parent, target.Path[last+1:], err
}

func isAbsolute(path string) bool {
	first, _, _ := strings.Cut(path, ":")
	return first == "" || first == corev1alpha1.Root
}

// resolve returns the full path of path, as a shell would with ":" for "/".
func resolve(current, path string) (string, error) {
	if path == "" {
		return "", errors.New("the workspace's name is empty")
	}
	names, steps := strings.Split(current, ":"), strings.Split(path, ":")
	if isAbsolute(path) {
		steps = strings.Split(cmp.Or(strings.TrimPrefix(path, ":"), corev1alpha1.Root), ":")
		if steps[0] != corev1alpha1.Root && steps[0] != homes {
			return "", fmt.Errorf("the path %q starts with \":\", so its first name must be root, or user for a home", path)
		}
		names, steps = []string{steps[0]}, steps[1:]
	}
	for _, step := range steps {
		switch {
		case step == ".":
		case step == ".." && len(names) == 1:
			return "", errors.New("the workspace root has no parent")
		case step == "..":
			names = names[:len(names)-1]
		case len(validation.IsDNS1123Label(step)) > 0:
			return "", fmt.Errorf("%q is no workspace's name: a name has up to 63 lower-case letters, digits and inner '-', and \":\" joins names into a path, such as root:org:team", step)
		default:
			names = append(names, step)
		}
	}
	return strings.Join(names, ":"), nil
}

// Enter checks that the user may enter a workspace.
func Enter(ctx context.Context, workspace *client.Workspace) error {
	err := workspace.Kube.Discovery().RESTClient().Get().AbsPath("/api").Do(ctx).Error()
	if apierrors.IsForbidden(err) || apierrors.IsNotFound(err) {
		return fmt.Errorf("workspace %s does not exist, or you have no access to it; \"atoll workspace list root --all\" shows those that you may enter", workspace.Path)
	}
	return err
}
