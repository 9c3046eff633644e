package selection

import (
	"cmp"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	podutil "k8s.io/kubernetes/pkg/api/v1/pod"

	"github.com/atoll-dev/atoll/internal/delivery"
)

const rbacGroup = "rbac.authorization.k8s.io"

// PodOf returns the pod that an object is, or has a template of where the built-in workloads do, or nil.
func PodOf(body map[string]any) *corev1.Pod {
	for _, path := range [][]string{{"spec", "template", "spec"}, {"spec", "jobTemplate", "spec", "template", "spec"}, {"spec"}} {
		found, _, _ := unstructured.NestedFieldNoCopy(body, path...)
		spec, _ := found.(map[string]any)
		pod := &corev1.Pod{}
		if spec["containers"] != nil && runtime.DefaultUnstructuredConverter.FromUnstructured(spec, &pod.Spec) == nil {
			return pod
		}
	}
	return nil
}

// references collects the objects that one names.
type references struct {
	namespace string
	found     []delivery.ObjectID
}

func (r *references) add(kind, namespace, name string) {
	if name != "" {
		r.found = append(r.found, delivery.ObjectID{GroupKind: schema.ParseGroupKind(kind), Namespace: namespace, Name: name})
	}
}

// visitor adds objects of a kind that lie beside the one that names them.
func (r *references) visitor(kind string) func(string) bool {
	return func(name string) bool {
		r.add(kind, r.namespace, name)
		return true
	}
}

// Needs returns the ConfigMaps, Secrets, account and claims that a workload's pods name. They travel with it.
func Needs(body map[string]any) []delivery.ObjectID {
	pod := PodOf(body)
	if pod == nil {
		return nil
	}
	r := references{namespace: text(body, "metadata.namespace")}
	podutil.VisitPodConfigmapNames(pod, r.visitor("ConfigMap"))
	podutil.VisitPodSecretNames(pod, r.visitor("Secret"))
	r.add("ServiceAccount", r.namespace, cmp.Or(pod.Spec.ServiceAccountName, pod.Spec.DeprecatedServiceAccount))
	for _, volume := range pod.Spec.Volumes {
		if volume.PersistentVolumeClaim != nil {
			r.add("PersistentVolumeClaim", r.namespace, volume.PersistentVolumeClaim.ClaimName)
		}
	}
	return r.found
}

// Related returns the other objects that one names, and is of little use without. They do not travel with it.
func Related(kind schema.GroupKind, body map[string]any) []delivery.ObjectID {
	r := references{namespace: text(body, "metadata.namespace")}
	named := func(kind, namespace, path string) {
		for _, name := range values(body, path) {
			name, _ := name.(string)
			r.add(kind, namespace, name)
		}
	}
	services := func(path string) {
		for _, service := range values(body, path) {
			r.add("Service", text(service, "namespace"), text(service, "name"))
		}
	}
	switch kind.String() {
	case "RoleBinding." + rbacGroup, "ClusterRoleBinding." + rbacGroup:
		if text(body, "roleRef.kind") == "Role" {
			named("Role."+rbacGroup, r.namespace, "roleRef.name")
		} else {
			named("ClusterRole."+rbacGroup, "", "roleRef.name")
		}
		for _, subject := range values(body, "subjects") {
			if text(subject, "kind") == "ServiceAccount" {
				r.add("ServiceAccount", cmp.Or(text(subject, "namespace"), r.namespace), text(subject, "name"))
			}
		}
	case "ValidatingWebhookConfiguration.admissionregistration.k8s.io", "MutatingWebhookConfiguration.admissionregistration.k8s.io":
		services("webhooks.clientConfig.service")
	case "APIService.apiregistration.k8s.io":
		services("spec.service")
	case "CustomResourceDefinition.apiextensions.k8s.io":
		services("spec.conversion.webhook.clientConfig.service")
	case "ServiceAccount":
		named("Secret", r.namespace, "imagePullSecrets.name")
	case "PersistentVolumeClaim":
		named("StorageClass.storage.k8s.io", "", "spec.storageClassName")
	case "StatefulSet.apps":
		named("Service", r.namespace, "spec.serviceName")
		named("StorageClass.storage.k8s.io", "", "spec.volumeClaimTemplates.spec.storageClassName")
	case "Ingress.networking.k8s.io":
		named("IngressClass.networking.k8s.io", "", "spec.ingressClassName")
		named("Secret", r.namespace, "spec.tls.secretName")
		named("Service", r.namespace, "spec.rules.http.paths.backend.service.name")
	}
	named("PriorityClass.scheduling.k8s.io", "", "spec.template.spec.priorityClassName")
	return r.found
}

// values returns all that lies at a dotted path, through any lists on the way.
func values(node any, path string) []any {
	if items, isList := node.([]any); isList {
		var all []any
		for _, item := range items {
			all = append(all, values(item, path)...)
		}
		return all
	}
	if path == "" {
		return []any{node}
	}
	key, rest, _ := strings.Cut(path, ".")
	if fields, _ := node.(map[string]any); fields[key] != nil {
		return values(fields[key], rest)
	}
	return nil
}

func text(node any, path string) (found string) {
	if all := values(node, path); len(all) > 0 {
		found, _ = all[0].(string)
	}
	return found
}
