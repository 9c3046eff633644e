package selection

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	credentialsv1 "github.com/atoll-dev/atoll/api/credentials/v1alpha1"
	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
	"github.com/atoll-dev/atoll/internal/delivery/stamp"
	"github.com/atoll-dev/atoll/internal/fleet/helm"
)

// Candidate is an object that a Placement matches, with the facts about it that may keep it home.
type Candidate struct {
	Kind   schema.GroupKind
	Object metav1.Object
	// Workspace is the cluster ID of the object's workspace.
	Workspace string
	// Computed is set on what the workspace started with and nobody has edited.
	Computed bool
	// Resident is set if the object means something only in its workspace.
	Resident bool
	// SecretType is that of a Secret, and MemberToken is set if a Cluster names it.
	SecretType  corev1.SecretType
	MemberToken bool
	// Selected is set on Endpoints whose Service has a selector.
	Selected bool
}

// Exclusion says why an object is not delivered. The zero value means that it is.
type Exclusion struct {
	Why string
	// Routine is set where no user expects the object to travel, so that a status need not mention it.
	Routine bool
}

// Exclude returns why an object is never delivered, whatever selects it.
func Exclude(c Candidate) Exclusion {
	if why := routine(c); why != "" {
		return Exclusion{Why: why, Routine: true}
	}
	if why := ownedByMembers(c); why != "" {
		return Exclusion{Why: why, Routine: c.Computed}
	}
	switch owner := metav1.GetControllerOfNoCopy(c.Object); {
	case c.Computed, c.Object.GetLabels()["kubernetes.io/bootstrapping"] == "rbac-defaults":
		return Exclusion{Why: "it is built into every cluster", Routine: true}
	case c.MemberToken || c.SecretType == fleetv1.MemberTokenSecretType:
		return Exclusion{Why: "it holds a member's token"}
	case c.SecretType == credentialsv1.RootSecretType:
		return Exclusion{Why: "it holds a cloud account's root credentials"}
	case c.Object.GetAnnotations()[fleetv1.ImportedAnnotation] != "":
		return Exclusion{Why: "it was imported from cluster " + c.Object.GetAnnotations()[fleetv1.ImportedAnnotation] + ", and members install it themselves", Routine: true}
	case owner != nil:
		return Exclusion{Why: fmt.Sprintf("it is controlled by %s %s, which makes its own on each cluster", owner.Kind, owner.Name)}
	case slices.Contains(stamp.Origins(c.Kind, c.Object), c.Workspace):
		return Exclusion{Why: "it is a copy that came from this workspace; remove its fleet.atoll.dev annotations to make it an original"}
	}
	return Exclusion{}
}

func routine(c Candidate) string {
	switch {
	case c.Object.GetDeletionTimestamp() != nil:
		return "it is being deleted"
	case c.Kind.Group == fleetv1.GroupName:
		return "Atoll's own kinds stay in their workspace"
	case c.Resident:
		return "it means something only in this workspace"
	case IsWorkspaceGroup(c.Kind.Group), c.Kind.String() == "Secret" && c.Object.GetNamespace() == "kcp-system":
		return "it is part of how workspaces and shared APIs are run"
	case slices.Contains([]string{"Node", "CSINode.storage.k8s.io", "CertificateSigningRequest.certificates.k8s.io", "IPAddress.networking.k8s.io"}, c.Kind.String()):
		return "it is about the cluster that it is in"
	case slices.Contains([]string{"Event", "Event.events.k8s.io", "Lease.coordination.k8s.io"}, c.Kind.String()):
		return "events and leases are about the cluster that they are in"
	case c.SecretType == helm.SecretType:
		return "it is Helm's record of a release in this workspace"
	}
	return ""
}

// ownedByMembers says so of an object that each cluster makes for itself.
func ownedByMembers(c Candidate) string {
	switch name := c.Object.GetName(); c.Kind.String() {
	case "ServiceAccount":
		if name == "default" {
			return "each cluster has its own default account, which Atoll does not change; " +
				"put imagePullSecrets on the pods, or on an account with another name"
		}
	case "ConfigMap":
		if name == "kube-root-ca.crt" {
			return "each cluster publishes its own CA under that name"
		}
		if name == "extension-apiserver-authentication" && c.Object.GetNamespace() == metav1.NamespaceSystem {
			return "each cluster publishes its own CAs under that name"
		}
	case "Service", "Endpoints":
		if name == "kubernetes" && c.Object.GetNamespace() == metav1.NamespaceDefault {
			return "it stands for each cluster's own API server"
		}
		if c.Selected {
			return "each cluster fills in the endpoints of a Service that has a selector"
		}
	case "EndpointSlice.discovery.k8s.io":
		managers := []string{"endpointslice-controller.k8s.io", "endpointslicemirroring-controller.k8s.io"}
		if slices.Contains(managers, c.Object.GetLabels()[discoveryv1.LabelManagedBy]) {
			return "each cluster makes its own endpoint slices"
		}
	}
	return ""
}

// IsWorkspaceGroup reports whether an API group is one of those that workspaces and shared APIs are made of.
func IsWorkspaceGroup(group string) bool { return strings.HasSuffix(group, ".kcp.io") }
