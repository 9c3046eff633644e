package apis

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"

	apisv1alpha1 "github.com/atoll-dev/atoll/api/apis/v1alpha1"
	apisv1alpha2 "github.com/atoll-dev/atoll/api/apis/v1alpha2"
	"github.com/atoll-dev/atoll/internal/cli/client"
)

const (
	pollInterval = 20 * time.Millisecond
	// patience is how long the hub's controllers get to answer a write, and an undoing gets to finish.
	patience = time.Minute
)

// Publication is all that an export is to serve.
type Publication struct {
	Name    string
	Schemas []*apisv1alpha1.APIResourceSchema
	// Claims replace the export's, unless they are nil.
	Claims        []apisv1alpha2.ExportedClaim
	Force, DryRun bool
}

// ParseClaim reads RESOURCE[.GROUP][@IDENTITY]=VERB,VERB.
func ParseClaim(text string) (apisv1alpha2.ExportedClaim, error) {
	what, verbs, _ := strings.Cut(text, "=")
	name, identity, _ := strings.Cut(what, "@")
	resource := schema.ParseGroupResource(name)
	claim := apisv1alpha2.PermissionClaim{
		ClaimedResource: apisv1alpha2.ClaimedResource{Group: resource.Group, Resource: resource.Resource, IdentityHash: identity},
		Verbs:           strings.Split(verbs, ","),
	}
	known := []string{apisv1alpha2.AllVerbs, "get", "list", "watch", "create", "update", "patch", "delete", "deletecollection"}
	if name == "" || slices.ContainsFunc(claim.Verbs, func(verb string) bool { return !slices.Contains(known, verb) }) {
		return apisv1alpha2.ExportedClaim{}, fmt.Errorf("--claim %q is not RESOURCE=VERBS, such as secrets=get,create; the verbs are %s", text, strings.Join(known, ", "))
	}
	return apisv1alpha2.ExportedClaim{PermissionClaim: claim}, nil
}

// Publish makes the schemas and the export, and waits until that serves them. If it fails, it removes the schemas
// that it made.
func Publish(ctx context.Context, w *client.Workspace, p Publication) (export *apisv1alpha2.APIExport, err error) {
	if export, err = w.Exports().Get(ctx, p.Name, metav1.GetOptions{}); apierrors.IsNotFound(err) {
		export = &apisv1alpha2.APIExport{ObjectMeta: metav1.ObjectMeta{Name: p.Name}}
	} else if err != nil {
		return nil, err
	}
	// The hub's word on a schema comes before any guess about what it would do to objects.
	unknown, err := createSchemas(ctx, w, p.Schemas, []string{metav1.DryRunAll})
	if err != nil {
		return nil, err
	}
	if !p.Force {
		if err := errors.Join(checkReturning(ctx, w, export, p.Schemas, unknown), checkStranding(ctx, w, export, p.Schemas)); err != nil {
			return nil, err
		}
	}
	p.applyTo(export)
	if p.DryRun {
		return save(ctx, w, export, []string{metav1.DryRunAll})
	}
	made, err := createSchemas(ctx, w, p.Schemas, nil)
	if err == nil {
		export, err = save(ctx, w, export, nil)
	}
	if err != nil {
		return nil, errors.Join(err, removeUnused(ctx, w, p.Name, made))
	}
	return awaitServing(ctx, w, export)
}

func (p Publication) applyTo(export *apisv1alpha2.APIExport) {
	export.Spec.Resources = nil
	for _, s := range p.Schemas {
		export.Spec.Resources = append(export.Spec.Resources, apisv1alpha2.ResourceSchema{Name: s.Spec.Names.Plural, Group: s.Spec.Group, Schema: s.Name})
	}
	slices.SortFunc(export.Spec.Resources, func(a, b apisv1alpha2.ResourceSchema) int {
		return strings.Compare(a.GroupResource().String(), b.GroupResource().String())
	})
	for i, claim := range p.Claims {
		// No flag gives a selector, and dropping one would widen the claim.
		for _, old := range export.Spec.PermissionClaims {
			if old.ClaimedResource == claim.ClaimedResource {
				p.Claims[i].DefaultSelector = old.DefaultSelector
			}
		}
	}
	if p.Claims != nil {
		export.Spec.PermissionClaims = p.Claims
	}
}

func createSchemas(ctx context.Context, w *client.Workspace, schemas []*apisv1alpha1.APIResourceSchema, dryRun []string) (made []string, err error) {
	for _, s := range schemas {
		_, err := w.Schemas().Create(ctx, s, metav1.CreateOptions{DryRun: dryRun})
		if err == nil {
			made = append(made, s.Name)
		} else if !apierrors.IsAlreadyExists(err) {
			return made, err
		}
	}
	return made, nil
}

func save(ctx context.Context, w *client.Workspace, export *apisv1alpha2.APIExport, dryRun []string) (*apisv1alpha2.APIExport, error) {
	if export.UID == "" {
		return w.Exports().Create(ctx, export, metav1.CreateOptions{DryRun: dryRun})
	}
	return w.Exports().Update(ctx, export, metav1.UpdateOptions{DryRun: dryRun})
}

// removeUnused deletes new schemas, unless the write that seemed to fail has put them in the export.
func removeUnused(ctx context.Context, w *client.Workspace, name string, schemas []string) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), patience)
	defer cancel()
	export, err := w.Exports().Get(ctx, name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		export, err = &apisv1alpha2.APIExport{}, nil
	}
	for _, s := range schemas {
		if err == nil && !slices.ContainsFunc(export.Spec.Resources, func(r apisv1alpha2.ResourceSchema) bool { return r.Schema == s }) {
			err = w.Schemas().Delete(ctx, s, metav1.DeleteOptions{})
		}
	}
	if err != nil && len(schemas) > 0 {
		return fmt.Errorf("the new schemas %s may be left over: %w", strings.Join(schemas, ", "), err)
	}
	return nil
}

func awaitServing(ctx context.Context, w *client.Workspace, export *apisv1alpha2.APIExport) (*apisv1alpha2.APIExport, error) {
	name, why := export.Name, "the hub has not looked at it"
	err := wait.PollUntilContextTimeout(ctx, pollInterval, patience, true, func(ctx context.Context) (done bool, err error) {
		if export, err = w.Exports().Get(ctx, name, metav1.GetOptions{}); err != nil {
			return false, err
		}
		for _, kind := range []string{apisv1alpha2.IdentityValid, apisv1alpha2.SchemasValid} {
			condition := meta.FindStatusCondition(export.Status.Conditions, kind)
			if condition == nil || condition.ObservedGeneration != export.Generation {
				return false, nil
			}
			if condition.Status != metav1.ConditionTrue {
				if why = condition.Message; strings.HasSuffix(condition.Reason, "Failed") {
					return false, fmt.Errorf("export %s is saved, but %s", name, why)
				}
				return false, nil
			}
		}
		return true, nil
	})
	if wait.Interrupted(err) && ctx.Err() == nil {
		err = fmt.Errorf("export %s is saved, but is not served after %s: %s", name, patience, why)
	}
	return export, err
}
