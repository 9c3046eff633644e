package manifest

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
	"github.com/atoll-dev/atoll/internal/delivery/stamp"
)

// strip returns a copy of an object without what the hub added to it, defaults aside.
func strip(source *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	object := &unstructured.Unstructured{Object: map[string]any{}}
	for key, value := range source.Object {
		if key != "metadata" && key != "status" {
			object.Object[key] = runtime.DeepCopyJSONValue(value)
		}
	}
	object.SetName(source.GetName())
	object.SetNamespace(source.GetNamespace())
	object.SetLabels(without(source.GetLabels(), isBookkeeping))
	object.SetAnnotations(without(source.GetAnnotations(), isBookkeeping))

	switch source.GroupVersionKind().GroupKind().String() {
	case "Namespace":
		delete(object.Object, "spec")
		object.SetLabels(without(object.GetLabels(), is(corev1.LabelMetadataName)))
	case "ServiceAccount":
		stripServiceAccount(object)
	case "Secret":
		stripSecret(object)
	case "PersistentVolumeClaim":
		stripClaim(object)
	case "ClusterRole.rbac.authorization.k8s.io":
		if _, aggregated := object.Object["aggregationRule"]; aggregated {
			delete(object.Object, "rules")
		}
	case "Job.batch":
		stripJob(object)
		annotate(object, RunAnnotation, string(source.GetUID()))
	case "Service":
		return object, stripAllocations(object, source, stripService)
	case "Pod":
		return object, stripAllocations(object, source, stripPod)
	}
	return object, nil
}

// isBookkeeping reports whether a label or annotation is about the object's life in this workspace.
func isBookkeeping(key string) bool {
	switch key {
	case corev1.LastAppliedConfigAnnotation, appsv1.DeprecatedTemplateGeneration,
		"deployment.kubernetes.io/revision", "deployment.kubernetes.io/revision-history",
		stamp.HubLabel, stamp.WorkspaceLabel, stamp.Annotation, stamp.HashAnnotation, stamp.RevisionAnnotation,
		stamp.OriginsAnnotation, RunAnnotation, PullSecretsAnnotation, fleetv1.HoldAnnotation, fleetv1.AdoptedAnnotation:
		return true
	}
	domain, _, qualified := strings.Cut(key, "/")
	return qualified && (domain == "kcp.io" || strings.HasSuffix(domain, ".kcp.io"))
}

func stripServiceAccount(account *unstructured.Unstructured) {
	dropItems(account.Object, "secrets", func(secret map[string]any) bool {
		return strings.HasPrefix(nameOf(secret), account.GetName()+"-token-")
	})
	if names := PullSecrets(account.Object); len(names) > 0 {
		annotate(account, PullSecretsAnnotation, strings.Join(names, ","))
	}
}

// PullSecrets returns the names in a ServiceAccount's imagePullSecrets.
func PullSecrets(account map[string]any) []string {
	var names []string
	for _, secret := range Items(account, "imagePullSecrets") {
		names = append(names, nameOf(secret))
	}
	return names
}

// stripSecret empties a token Secret, which each member fills with a token of its own.
func stripSecret(secret *unstructured.Unstructured) {
	if secret.Object["type"] == string(corev1.SecretTypeServiceAccountToken) {
		delete(secret.Object, "data")
		secret.SetAnnotations(without(secret.GetAnnotations(), is(corev1.ServiceAccountUIDKey)))
	}
}

func stripClaim(claim *unstructured.Unstructured) {
	const boundByController = "pv.kubernetes.io/bound-by-controller"
	if _, bound := claim.GetAnnotations()[boundByController]; bound {
		unstructured.RemoveNestedField(claim.Object, "spec", "volumeName")
	}
	claim.SetAnnotations(without(claim.GetAnnotations(), is(
		boundByController, "pv.kubernetes.io/bind-completed", "volume.kubernetes.io/selected-node",
		"volume.kubernetes.io/storage-provisioner", "volume.beta.kubernetes.io/storage-provisioner",
	)))
}

// stripJob removes the selector and labels that the hub made from the Job's own UID.
func stripJob(job *unstructured.Unstructured) {
	if manual, _, _ := unstructured.NestedBool(job.Object, "spec", "manualSelector"); manual {
		return
	}
	generated := []string{"controller-uid", "job-name", batchv1.ControllerUidLabel, batchv1.JobNameLabel}
	job.SetLabels(without(job.GetLabels(), is(generated...)))
	unstructured.RemoveNestedField(job.Object, "spec", "selector")
	for _, label := range generated {
		unstructured.RemoveNestedField(job.Object, "spec", "template", "metadata", "labels", label)
	}
}

// stripAllocations calls stripSpec with an object's spec, and the fields under it that a user wrote.
func stripAllocations(object, source *unstructured.Unstructured, stripSpec func(spec map[string]any, written *fieldpath.Set)) error {
	written, err := Written(source.GetManagedFields())
	if err != nil {
		return fmt.Errorf("read its managedFields: %w", err)
	}
	if spec, ok := object.Object["spec"].(map[string]any); ok {
		stripSpec(spec, written.WithPrefix(fieldpath.FieldNameElement("spec")))
	}
	return nil
}

func stripService(spec map[string]any, written *fieldpath.Set) {
	if spec["clusterIP"] != corev1.ClusterIPNone {
		dropUnwritten(spec, written, "clusterIP")
	}
	dropUnwritten(spec, written, "clusterIPs", "healthCheckNodePort", "ipFamilies", "ipFamilyPolicy")
	for _, port := range Items(spec, "ports") {
		key := fieldpath.KeyElementByFields("port", port["port"], "protocol", port["protocol"])
		dropUnwritten(port, written.WithPrefix(fieldpath.FieldNameElement("ports")).WithPrefix(key), "nodePort")
	}
}

// stripPod removes what admission and scheduling give a Pod, and each member gives it anew.
func stripPod(spec map[string]any, written *fieldpath.Set) {
	delete(spec, "ephemeralContainers")
	dropUnwritten(spec, written, "nodeName", "priority", "preemptionPolicy", "imagePullSecrets")
	if spec["serviceAccountName"] == "default" {
		delete(spec, "serviceAccountName")
		delete(spec, "serviceAccount")
	}
	injected := func(item map[string]any) bool {
		name := nameOf(item)
		return strings.HasPrefix(name, "kube-api-access-") &&
			!written.Has(fieldpath.MakePathOrDie("volumes", fieldpath.KeyByFields("name", name)))
	}
	dropItems(spec, "volumes", injected)
	for _, container := range slices.Concat(Items(spec, "initContainers"), Items(spec, "containers")) {
		dropItems(container, "volumeMounts", injected)
	}
}

// dropUnwritten removes those of the named fields that no manager owns.
func dropUnwritten(parent map[string]any, written *fieldpath.Set, names ...string) {
	for _, name := range names {
		if !written.Has(fieldpath.MakePathOrDie(name)) {
			delete(parent, name)
		}
	}
}

// dropItems removes the matching items of a list, and the list if none is left.
func dropItems(parent map[string]any, field string, matches func(item map[string]any) bool) {
	var kept []any
	for _, item := range Items(parent, field) {
		if !matches(item) {
			kept = append(kept, item)
		}
	}
	if len(kept) == 0 {
		delete(parent, field)
		return
	}
	parent[field] = kept
}

// without removes the matching keys from set, and returns it, or nil if it is then empty.
func without(set map[string]string, matches func(key string) bool) map[string]string {
	maps.DeleteFunc(set, func(key, _ string) bool { return matches(key) })
	if len(set) == 0 {
		return nil
	}
	return set
}

func is(keys ...string) func(string) bool {
	return func(key string) bool { return slices.Contains(keys, key) }
}

func nameOf(item map[string]any) string {
	name, _ := item["name"].(string)
	return name
}
