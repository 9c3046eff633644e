package tenancy

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apiserver/pkg/admission"

	apis "github.com/atoll-dev/atoll/api/apis/v1alpha2"
	corev1alpha1 "github.com/atoll-dev/atoll/api/core/v1alpha1"
	tenancyv1alpha1 "github.com/atoll-dev/atoll/api/tenancy/v1alpha1"
	"github.com/atoll-dev/atoll/internal/reconcile"
	"github.com/atoll-dev/atoll/internal/server/admit"
	"github.com/atoll-dev/atoll/internal/store"
	"github.com/atoll-dev/atoll/internal/tenancy/types"
)

// grantedInAnnotation holds, as JSON, the ID of the workspace that gave the right to each of a type's default
// bindings. Another that takes its path has given none, and nobody has agreed to its claims.
const grantedInAnnotation = "tenancy.atoll.dev/default-bindings-granted-in"

func grantedIn(kind *tenancyv1alpha1.WorkspaceType) (homes map[string]string) {
	// Only admission writes it.
	_ = json.Unmarshal([]byte(kind.Annotations[grantedInAnnotation]), &homes)
	return homes
}

// defaultBindings is what the controller of a type's default bindings reads and writes.
type defaultBindings struct {
	exports  *reconcile.Stored[*apis.APIExport]
	bindings *reconcile.Stored[*apis.APIBinding]
	// awaited says, by workspace ID, what keeps its default bindings from being bound.
	awaited *reconcile.Table[string, string]
}

func (t *Tenancy) addDefaultBindings() {
	t.defaults = defaultBindings{
		exports:  reconcile.NewStored[*apis.APIExport](t.runtime, apis.APIExports),
		bindings: reconcile.NewStored[*apis.APIBinding](t.runtime, apis.APIBindings),
		awaited:  reconcile.NewTable[string, string](t.runtime, nil),
	}
	concerned := reconcile.NewStoredIndex(t.directory.LogicalClusters, func(key store.Key, cluster *corev1alpha1.LogicalCluster) []store.Key {
		if slices.Contains(cluster.Spec.Initializers, tenancyv1alpha1.APIBindingsInitializer) {
			return []store.Key{key}
		}
		return nil
	})
	reconcile.Register(t.runtime, reconcile.Controller[store.Key]{Name: "default bindings", Run: t.bindDefaults}, concerned)
}

// exportsOf returns the exports that a type binds by default, less those that every workspace has built in.
func exportsOf(kind types.Type) []apis.ExportReference {
	var exports []apis.ExportReference
	for _, entry := range kind.Spec.DefaultAPIBindings {
		builtIn := apis.BuiltInExport(entry.Export) && (entry.Path == "" || entry.Path == corev1alpha1.Root)
		if !builtIn {
			exports = append(exports, apis.ExportReference{Path: cmp.Or(entry.Path, kind.Path), Name: entry.Export})
		}
	}
	return exports
}

func maintains(kind types.Type) bool {
	return kind.Spec.DefaultAPIBindingLifecycle == tenancyv1alpha1.MaintainBindings
}

func hasDefaultBindings(kind types.Type) bool { return len(exportsOf(kind)) > 0 || maintains(kind) }

// checkDefaultBindings wants the right to bind from whoever adds a default binding. Those who use the type need none.
func (t *Tenancy) checkDefaultBindings(ctx context.Context, a admission.Attributes, kind *tenancyv1alpha1.WorkspaceType) error {
	view := t.runtime.View(ctx)
	path := t.directory.PathOf(view, store.WorkspaceFrom(ctx))
	var had map[string]string
	if a.GetOperation() == admission.Update {
		old, err := admit.Typed[*tenancyv1alpha1.WorkspaceType](a.GetOldObject())
		if err != nil {
			return err
		}
		had = grantedIn(old)
	}
	homes := map[string]string{}
	for _, export := range exportsOf(types.Type{WorkspaceType: kind, Path: path}) {
		home, granted := had[export.String()]
		if !granted {
			if home, _ = t.directory.Resolve(view, export.Path); !t.authorizer.MayBind(ctx, home, export.Name) {
				return admission.NewForbidden(a, fmt.Errorf(`no permission to bind to export %s: its workspace does not exist, or does not give you the verb "bind" on it`, export))
			}
		}
		homes[export.String()] = home
	}
	if delete(kind.Annotations, grantedInAnnotation); len(homes) == 0 {
		return nil
	}
	text, err := json.Marshal(homes)
	metav1.SetMetaDataAnnotation(&kind.ObjectMeta, grantedInAnnotation, string(text))
	return err
}

// bindDefaults makes the default bindings of a new workspace, and ends its wait once they are bound. After that
// it looks only after those of types that maintain theirs.
func (t *Tenancy) bindDefaults(pass *reconcile.Pass, key store.Key) error {
	cluster, exists := t.directory.Describe(pass, key.Workspace)
	if !exists || cluster.DeletionTimestamp != nil || cluster.Status.Phase == "" {
		return nil
	}
	initializing := slices.Contains(cluster.Status.Initializers, tenancyv1alpha1.APIBindingsInitializer)
	lineage, err := t.types.Of(pass, key.Workspace)
	if err != nil {
		t.defaults.awaited.Put(pass, key.Workspace, err.Error())
		return reconcile.Stall(err)
	}
	var awaited []string
	for _, kind := range lineage {
		if !initializing && !maintains(kind) {
			continue
		}
		for _, export := range exportsOf(kind) {
			why, err := t.bindDefault(pass, key.Workspace, export, grantedIn(kind.WorkspaceType)[export.String()])
			if err != nil {
				t.defaults.awaited.Put(pass, key.Workspace, err.Error())
				return reconcile.Quiet(err)
			}
			if why != "" {
				awaited = append(awaited, why)
			}
		}
	}
	if len(awaited) > 0 {
		t.defaults.awaited.Put(pass, key.Workspace, strings.Join(awaited, "; "))
		return nil
	}
	cluster = cluster.DeepCopy()
	cluster.Status.Initializers = slices.DeleteFunc(cluster.Status.Initializers, func(name string) bool { return name == tenancyv1alpha1.APIBindingsInitializer })
	_, err = t.directory.LogicalClusters.UpdateStatus(pass, key.Workspace, cluster)
	return err
}

// bindDefault makes one binding accept all that its export claims, and says what it waits for, if anything.
func (t *Tenancy) bindDefault(pass *reconcile.Pass, workspace string, reference apis.ExportReference, granting string) (string, error) {
	home, _ := t.directory.Resolve(pass, reference.Path)
	// The hub's administrators may name a workspace that does not exist yet.
	if granting != "" && home != "" && home != granting {
		return fmt.Sprintf("workspace %s is not the one that the type was allowed to bind from; to accept it, remove the default binding from the type and add it again", reference.Path), nil
	}
	export, exists := t.defaults.exports.Get(pass, store.Key{Workspace: home, Name: reference.Name})
	if !exists {
		return fmt.Sprintf("export %s does not exist", reference), nil
	}
	spec := apis.APIBindingSpec{Reference: apis.BindingReference{Export: reference}}
	for _, claim := range export.Spec.PermissionClaims {
		spec.PermissionClaims = append(spec.PermissionClaims, claim.Answer(apis.ClaimAccepted))
	}
	sum := sha256.Sum256([]byte(reference.String()))
	name := fmt.Sprintf("%.247s-%.5s", reference.Name, hex.EncodeToString(sum[:]))
	waiting := fmt.Sprintf("apibinding %s is not bound yet", name)
	binding, exists := t.defaults.bindings.Get(pass, store.Key{Workspace: workspace, Name: name})
	if !exists {
		_, err := t.defaults.bindings.Create(pass, workspace, &apis.APIBinding{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: spec})
		return waiting, err
	}
	if binding.Status.Phase == apis.PhaseBound {
		waiting = ""
	} else if ready := meta.FindStatusCondition(binding.Status.Conditions, apis.Ready); ready != nil {
		waiting += ": " + ready.Message
	}
	if identity := binding.Status.IdentityHash; identity != "" && identity != export.Status.IdentityHash {
		// This is another export of the same name, whose claims nobody has agreed to.
		return waiting, nil
	}
	binding = binding.DeepCopy()
	binding.Spec = spec
	_, err := t.defaults.bindings.Update(pass, workspace, binding)
	return waiting, err
}

// reportDefaultBindings tells in the parent what a new workspace's default bindings wait for.
func (t *Tenancy) reportDefaultBindings(pass *reconcile.Pass, workspace *tenancyv1alpha1.Workspace, cluster *corev1alpha1.LogicalCluster) {
	if cluster.Status.Phase == "" || !slices.Contains(cluster.Spec.Initializers, tenancyv1alpha1.APIBindingsInitializer) {
		return
	}
	if !slices.Contains(cluster.Status.Initializers, tenancyv1alpha1.APIBindingsInitializer) {
		setCondition(workspace, tenancyv1alpha1.APIBindingsInitialized, metav1.ConditionTrue, "Bound", "")
		return
	}
	why, _ := t.defaults.awaited.Get(pass, workspace.Spec.Cluster)
	setCondition(workspace, tenancyv1alpha1.APIBindingsInitialized, metav1.ConditionFalse, "WaitingOnAPIBindings", why)
}
