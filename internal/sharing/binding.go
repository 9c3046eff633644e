package sharing

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"

	apis "github.com/atoll-dev/atoll/api/apis/v1alpha2"
	corev1alpha1 "github.com/atoll-dev/atoll/api/core/v1alpha1"
	"github.com/atoll-dev/atoll/internal/reconcile"
	"github.com/atoll-dev/atoll/internal/store"
)

// grantedInAnnotation on a binding has the ID of the workspace in which its author had the verb "bind". Another
// workspace that is later made at the same path never gave that.
const grantedInAnnotation = "internal.apis.kcp.io/export-workspace"

// reconcileBindings settles all of a workspace's bindings, oldest first, since they compete for names.
func (s *Sharing) reconcileBindings(pass *reconcile.Pass, key store.Key) error {
	s.referring.RLock()
	defer s.referring.RUnlock()
	workspace := key.Workspace
	bindings := s.bindings.List(pass, workspace, "")
	slices.SortStableFunc(bindings, func(a, b *apis.APIBinding) int { return a.CreationTimestamp.Compare(b.CreationTimestamp.Time) })
	names := s.namesIn(pass, workspace)
	var failure error
	for _, binding := range bindings {
		edited := binding.DeepCopy()
		export := s.bind(pass, workspace, edited, names)
		// The names count as taken even if the write fails, since it may have happened all the same.
		stored, err := s.bindings.UpdateStatus(pass, workspace, edited)
		if err == nil && export != nil {
			err = s.copyAnnotations(pass, workspace, stored, export)
		}
		failure = errors.Join(failure, err)
	}
	return failure
}

// bind edits a binding's status, and returns its export if it has one now.
func (s *Sharing) bind(pass *reconcile.Pass, workspace string, binding *apis.APIBinding, names *names) *apis.APIExport {
	status := &binding.Status
	set := func(kind string, p problem) { setCondition(&status.Conditions, binding.Generation, kind, p) }
	export, invalid := s.findExport(pass, workspace, binding)
	var behind problem
	if export != nil {
		if binding.DeletionTimestamp == nil {
			behind = s.bindResources(pass, workspace, binding, export, names)
		}
		if schemas := meta.FindStatusCondition(export.Status.Conditions, apis.SchemasValid); schemas != nil && schemas.Message != "" {
			// The reasons are kcp's.
			invalid, behind = problem{"InternalError", schemas.Message}, behind.and("APIResourceSchemaInvalid", schemas.Message)
		}
	} else {
		behind = invalid
	}
	set(apis.APIExportValid, invalid)
	set(apis.BindingUpToDate, behind)
	if status.Phase == apis.PhaseBound {
		behind = problem{}
	}
	set(apis.InitialBindingCompleted, behind)
	set(apis.Ready, behind)
	if status.Phase = apis.PhaseBinding; behind == (problem{}) {
		status.Phase = apis.PhaseBound
	}
	mismatch, unapplied := s.applyClaims(pass, binding, export)
	if export == nil && invalid != (problem{}) {
		mismatch, unapplied = invalid, invalid
	}
	set(apis.PermissionClaimsValid, mismatch)
	set(apis.PermissionClaimsApplied, unapplied)
	return export
}

func notFound(reference apis.ExportReference) problem {
	return problem{"APIExportNotFound", fmt.Sprintf("export %s does not exist", reference)}
}

// findExport returns a binding's export, and notes in its status which that is. An export that every workspace
// has built in is nil, with no problem.
func (s *Sharing) findExport(pass *reconcile.Pass, workspace string, binding *apis.APIBinding) (*apis.APIExport, problem) {
	reference, status := binding.Spec.Reference.Export, &binding.Status
	home := s.locate(pass, workspace, reference)
	if home == corev1alpha1.Root && apis.BuiltInExport(reference.Name) {
		status.APIExportClusterName = home
		return nil, problem{}
	}
	export, exists := s.exports.Get(pass, store.Key{Workspace: home, Name: reference.Name})
	switch {
	case !exists:
		return nil, notFound(reference)
	case status.IdentityHash == "" && home != cmp.Or(binding.Annotations[grantedInAnnotation], home):
		return nil, problem{"APIExportInvalidReference", fmt.Sprintf("workspace %s was made anew after this binding; delete the binding and make it again", reference.Path)}
	case export.Status.IdentityHash == "":
		return nil, problem{"MissingIdentityHash", fmt.Sprintf("export %s has no identity yet", reference)}
	case export.Status.IdentityHash != cmp.Or(status.IdentityHash, export.Status.IdentityHash):
		return nil, problem{"APIExportInvalidReference", fmt.Sprintf(
			"export %s has another identity than the one that was bound; its provider can restore the old identity Secret, or a new binding can start empty", reference)}
	}
	status.APIExportClusterName, status.IdentityHash = home, export.Status.IdentityHash
	return export, problem{}
}

// copyAnnotations gives a binding the annotations that its export has for its bindings.
func (s *Sharing) copyAnnotations(pass *reconcile.Pass, workspace string, binding *apis.APIBinding, export *apis.APIExport) error {
	annotations := map[string]string{}
	for key, value := range binding.Annotations {
		if !strings.HasPrefix(key, apis.ExtraAnnotationPrefix) {
			annotations[key] = value
		}
	}
	for key, value := range export.Annotations {
		if strings.HasPrefix(key, apis.ExtraAnnotationPrefix) {
			annotations[key] = value
		}
	}
	if maps.Equal(annotations, binding.Annotations) {
		return nil
	}
	binding = binding.DeepCopy()
	binding.Annotations = annotations
	_, err := s.bindings.Update(pass, workspace, binding)
	return err
}
