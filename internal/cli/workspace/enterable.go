package workspace

import (
	"context"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	corev1alpha1 "github.com/atoll-dev/atoll/api/core/v1alpha1"
	directoryv1 "github.com/atoll-dev/atoll/api/directory/v1"
	tenancyv1 "github.com/atoll-dev/atoll/api/tenancy/v1alpha1"
	"github.com/atoll-dev/atoll/internal/cli/client"
)

// Enterable returns the hub's workspaces that the user may enter and whose paths start with prefix.
// Each is named by the rest of its path. The user may have no right to read the real objects.
func Enterable(ctx context.Context, from *client.Workspace, prefix string) (*tenancyv1.WorkspaceList, error) {
	var entries directoryv1.List
	if err := from.Get(ctx, directoryv1.Path, &entries); err != nil {
		return nil, err
	}
	list := &tenancyv1.WorkspaceList{}
	for _, entry := range entries.Items {
		if name, ok := strings.CutPrefix(entry.Path, prefix); ok {
			list.Items = append(list.Items, tenancyv1.Workspace{
				ObjectMeta: metav1.ObjectMeta{Name: name, CreationTimestamp: entry.Created},
				Spec:       tenancyv1.WorkspaceSpec{Type: TypeNamed(entry.Type), Cluster: entry.ID, URL: entry.URL},
				Status:     tenancyv1.WorkspaceStatus{Phase: corev1alpha1.Phase(entry.Phase)},
			})
		}
	}
	return list, nil
}

// TypeNamed returns the reference to a type that is written NAME or PATH:NAME, or nil for "".
func TypeNamed(name string) *tenancyv1.WorkspaceTypeReference {
	if name == "" {
		return nil
	}
	return new(tenancyv1.ParseTypeReference(name))
}
