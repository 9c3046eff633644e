package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// ClusterResource is where Clusters are served.
var ClusterResource = SchemeGroupVersion.WithResource("clusters")

// Where a workspace keeps its members' tokens.
const (
	// SystemNamespace is the namespace in which joining stores a member's token.
	SystemNamespace = "atoll-system"
	// MemberTokenSecretType marks a Secret as a member's token. The hub renews the token in such a
	// Secret, and never delivers it.
	MemberTokenSecretType = "fleet.atoll.dev/member-token"
	// MemberTokenKey is the key that holds the bearer token in a Cluster's Secret.
	MemberTokenKey = "token"
)

// LeavingAnnotation with the value "true" keeps every Placement from selecting a Cluster, so that its
// copies go as their deletionPolicy says. "atoll cluster unjoin --delete-workloads" sets it.
const LeavingAnnotation = "fleet.atoll.dev/leaving"

// Conditions of a Cluster.
const (
	// ClusterReady is true while the hub reaches the member with its token.
	ClusterReady = "Ready"
	// ClusterTokenExpiring is present, and true, while the hub cannot keep the token far from its expiry.
	ClusterTokenExpiring = "TokenExpiring"
)

// Reasons of a Cluster's conditions.
const (
	// ReasonReachable means that the member answered as itself.
	ReasonReachable = "Reachable"
	// ReasonUnreachable means that the member gave no answer, or none that a Kubernetes API would.
	ReasonUnreachable = "Unreachable"
	// ReasonEgressRefused means that the hub's egress rules do not allow the endpoint's address.
	ReasonEgressRefused = "EgressRefused"
	// ReasonUntrusted means that the endpoint's certificate does not pass the CA bundle.
	ReasonUntrusted = "UntrustedCertificate"
	// ReasonTokenRejected means that the member does not accept the token, or grants it too little.
	ReasonTokenRejected = "TokenRejected"
	// ReasonInvalidConnection means that the CA bundle or the token's Secret is missing or unusable.
	ReasonInvalidConnection = "InvalidConnection"
	// ReasonDifferentCluster means that the endpoint answers as another cluster than status.id.
	ReasonDifferentCluster = "DifferentCluster"
	// ReasonDuplicate means that the member is joined to this workspace under another name.
	ReasonDuplicate = "Duplicate"
	// ReasonSelfJoin means that the endpoint is the Cluster's own workspace.
	ReasonSelfJoin = "SelfJoin"
	// ReasonRenewalFailed means that the member gave no new token, or only a short-lived one.
	ReasonRenewalFailed = "RenewalFailed"
)

// Cluster is a member: a Kubernetes API that is joined to this workspace. Placements select it by its
// name and labels. Deleting it leaves what was delivered there running.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster,categories=atoll
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Version",type=string,JSONPath=`.status.kubernetesVersion`
// +kubebuilder:printcolumn:name="Endpoint",type=string,JSONPath=`.spec.connection.endpoint`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Granted By",type=string,JSONPath=`.spec.grantedBy`,priority=1
// +kubebuilder:printcolumn:name="ID",type=string,JSONPath=`.status.id`,priority=1
// +kubebuilder:printcolumn:name="Message",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].message`,priority=1
type Cluster struct {
	metav1.TypeMeta `json:",inline"`
	// +optional
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec says how the hub reaches the member.
	// +required
	Spec ClusterSpec `json:"spec"`
	// status is what the hub has observed of the member.
	// +optional
	Status ClusterStatus `json:"status,omitzero"`
}

// Leaving reports whether the Cluster has LeavingAnnotation.
func (c *Cluster) Leaving() bool {
	return c.Annotations[LeavingAnnotation] == "true"
}

// Confined reports whether the workspace has only some namespaces of the member.
func (c *Cluster) Confined() bool { return c.Spec.GrantedBy != "" || len(c.Spec.Namespaces) > 0 }

// Namespaces returns those that the workspace has on a member to which it is Confined.
func (c *Cluster) Namespaces() []string {
	if c.Spec.GrantedBy != "" {
		return c.Status.Namespaces
	}
	return c.Spec.Namespaces
}

// KnownBy returns the namespace whose UID is the member's ID.
func (s ClusterSpec) KnownBy() string {
	if len(s.Namespaces) > 0 {
		return s.Namespaces[0]
	}
	return metav1.NamespaceSystem
}

// ClusterSpec says how the hub reaches a member.
//
// +kubebuilder:validation:XValidation:rule=`[has(self.connection), has(self.agent), has(self.grantedBy)].exists_one(given, given)`,message="needs exactly one of connection and agent"
type ClusterSpec struct {
	// connection is the member's address and credential. Setting or changing it needs the right to
	// get the Secret that it names.
	// +optional
	Connection ClusterConnection `json:"connection,omitzero"`
	// agent takes the place of connection for a member that the hub cannot dial. An agent there dials the hub.
	// +optional
	Agent *ClusterAgent `json:"agent,omitempty"`
	// grantedBy is the path of the workspace whose ClusterGrant lends this cluster. Only the hub sets it. Such
	// a Cluster has no connection, and is read-only but for paused.
	// +optional
	// +kubebuilder:validation:MinLength=1
	GrantedBy string `json:"grantedBy,omitempty"`
	// namespaces are all that the hub uses on a member of which it has only those. The member is then known
	// by the first, in place of kube-system.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=100
	// +kubebuilder:validation:items:MaxLength=63
	// +kubebuilder:validation:items:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`
	Namespaces []string `json:"namespaces,omitzero"`
	// taints keep the placements that do not tolerate them from this cluster.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=100
	Taints []Taint `json:"taints,omitempty"`
	// paused stops all writes to the member: no copy is made, updated or removed there.
	// +optional
	Paused bool `json:"paused,omitempty"`
}

// ClusterConnection is a member's address and credential.
type ClusterConnection struct {
	// endpoint is the URL of the member's API server, as the hub reaches it.
	// +required
	// +kubebuilder:validation:MaxLength=2048
	// +kubebuilder:validation:XValidation:rule=`isURL(self) && url(self).getScheme() == 'https' && url(self).getHostname() != ''`,message="must be an https URL, such as https://eu-1.example:6443"
	// +kubebuilder:validation:XValidation:rule=`!self.matches('[?#]|^[^/]*//[^/]*@')`,message="must not have a user name, a query or a fragment"
	Endpoint string `json:"endpoint"`
	// caBundle holds the PEM certificates that the member's serving certificate must chain to.
	// Without it, the hub's system roots are used.
	// +optional
	CABundle []byte `json:"caBundle,omitempty"`
	// tlsServerName is the name to expect in the member's certificate, if not the endpoint's host.
	// +optional
	// +kubebuilder:validation:MaxLength=253
	TLSServerName string `json:"tlsServerName,omitempty"`
	// secretRef names the Secret in this workspace whose key "token" holds a bearer token for the member.
	// +required
	SecretRef SecretReference `json:"secretRef"`
}

// SecretReference names a Secret in the same workspace.
type SecretReference struct {
	// namespace of the Secret.
	// +required
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`
	Namespace string `json:"namespace"`
	// name of the Secret.
	// +required
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$`
	Name string `json:"name"`
}

// ClusterStatus is what the hub has observed of a member.
type ClusterStatus struct {
	// id is the UID of the member's kube-system namespace, or of the first in spec.namespaces. It is set when the
	// hub first reaches the member. An endpoint that later answers with another is not this member.
	// +optional
	ID string `json:"id,omitempty"`
	// kubernetesVersion is the version that the member last reported.
	// +optional
	KubernetesVersion string `json:"kubernetesVersion,omitempty"`
	// observedSecretVersion is the resourceVersion of the token's Secret that the conditions are about.
	// +optional
	ObservedSecretVersion string `json:"observedSecretVersion,omitempty"`
	// agentVersion is the version that the member's agent last reported.
	// +optional
	AgentVersion string `json:"agentVersion,omitempty"`
	// spentToken is the last one-time token that an agent has used.
	// +optional
	SpentToken *SpentToken `json:"spentToken,omitempty"`
	// grantedNamespaces are the names and patterns of those that a granted cluster lets this workspace use.
	// +optional
	// +listType=atomic
	GrantedNamespaces []string `json:"grantedNamespaces,omitempty"`
	// namespaces are those that it has there so far.
	// +optional
	// +listType=atomic
	Namespaces []string `json:"namespaces,omitempty"`
	// conditions are Ready, and TokenExpiring while the token cannot be renewed.
	// +optional
	// +listType=map
	// +listMapKey=type
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

// ClusterList is a list of Clusters.
//
// +kubebuilder:object:root=true
type ClusterList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []Cluster `json:"items"`
}
