package grants

import (
	"strings"

	"k8s.io/apimachinery/pkg/api/validate/content"
	metav1validation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/kubernetes/pkg/apis/core"
	corevalidation "k8s.io/kubernetes/pkg/apis/core/validation"

	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
	"github.com/atoll-dev/atoll/internal/server/directory"
)

// validate returns the mistakes in a grant of the workspace at a path, of those that its schema lets through.
func validate(spec fleetv1.ClusterGrantSpec, ownerPath string) field.ErrorList {
	at, strict := field.NewPath("spec"), metav1validation.LabelSelectorValidationOptions{}
	mistakes := append(
		metav1validation.ValidateLabelSelector(spec.Clusters.LabelSelector, strict, at.Child("clusters", "labelSelector")),
		metav1validation.ValidateLabelSelector(spec.Workspaces.LabelSelector, strict, at.Child("workspaces", "labelSelector"))...)
	check := func(at *field.Path, value string, problems ...string) {
		if len(problems) > 0 && problems[0] != "" {
			mistakes = append(mistakes, field.Invalid(at, value, problems[0]))
		}
	}
	for i, path := range spec.Workspaces.Paths {
		check(at.Child("workspaces", "paths").Index(i), path, pathProblem(path, ownerPath))
	}
	for i, entry := range spec.Namespaces {
		check(at.Child("namespaces").Index(i), entry, namespaceProblem(entry))
	}
	for i, name := range spec.Definitions {
		if len(validation.IsDNS1123Subdomain(name)) > 0 || !strings.Contains(name, ".") {
			check(at.Child("definitions").Index(i), name, "must be the name of a CustomResourceDefinition, such as certificates.cert-manager.io")
		}
	}
	check(at.Child("namespaceRole"), spec.NamespaceRole, content.IsPathSegmentName(spec.NamespaceRole)...)
	check(at.Child("clusterRole"), spec.ClusterRole, content.IsPathSegmentName(spec.ClusterRole)...)
	for name, quantity := range spec.Quota {
		resource, at := core.ResourceName(name), at.Child("quota").Key(string(name))
		mistakes = append(mistakes, corevalidation.ValidateResourceQuotaResourceName(resource, at)...)
		mistakes = append(mistakes, corevalidation.ValidateResourceQuantityValue(resource, quantity, at)...)
	}
	return mistakes
}

func pathProblem(path, ownerPath string) string {
	switch {
	case !directory.IsPath(strings.TrimSuffix(path, allChildren)):
		return "must be a full path such as " + ownerPath + ":team, or end in :* for all children of a workspace"
	case !strings.HasPrefix(path, ownerPath+directory.Separator):
		return "must be a workspace below this one, so begin with " + ownerPath + directory.Separator
	}
	return ""
}

func namespaceProblem(entry string) string {
	sample := strings.NewReplacer(fleetv1.WorkspaceVariable, "x", "*", "x").Replace(entry)
	switch {
	case strings.Contains(sample, "$"):
		return "the only variable is " + fleetv1.WorkspaceVariable
	case len(validation.IsDNS1123Label(sample)) > 0:
		return "must be a namespace's name, in which * and " + fleetv1.WorkspaceVariable + " may stand"
	case isSystem(sample):
		return "is the system's, and cannot be granted"
	}
	return ""
}
