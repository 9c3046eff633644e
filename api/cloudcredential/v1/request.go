package v1

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

const (
	// Finalizer keeps a deleted request until what it made in the cloud is gone.
	Finalizer = "cloudcredential.openshift.io/deprovision"
	// RequestMark is on each Secret that a request made: as a label with the value "true", and as an
	// annotation with the request's namespace and name.
	RequestMark = "cloudcredential.openshift.io/credentials-request"
	// PolicyAnnotation on a Secret for AWS holds the policy that its user was last given.
	PolicyAnnotation = "cloudcredential.openshift.io/aws-policy-last-applied"
	// DefaultTokenPath is the value of an omitted cloudTokenPath.
	DefaultTokenPath = "/var/run/secrets/openshift/serviceaccount/token"
)

// Conditions of a request. Each first appears when it is true, and turns false later.
const (
	// ProvisionFailure means that credentials could not be granted.
	ProvisionFailure = "CredentialsProvisionFailure"
	// InsufficientCloudCreds means that the account's root credentials cannot satisfy the request.
	InsufficientCloudCreds = "InsufficientCloudCreds"
	// MissingTargetNamespace means that the Secret's namespace does not exist.
	MissingTargetNamespace = "MissingTargetNamespace"
	// DeprovisionFailure means that something in the cloud could not be removed.
	DeprovisionFailure = "CredentialsDeprovisionFailure"
	// Ignored means that no account is for the request's platform.
	Ignored = "Ignored"
	// MaintenanceFailure means that the credentials are current, and a check or a rotation of them
	// failed. OpenShift does not have it.
	MaintenanceFailure = "CredentialsMaintenanceFailure"
)

// CredentialsRequest asks for a Secret with cloud credentials that have some permissions.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Provisioned",type=boolean,JSONPath=`.status.provisioned`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.status=="True")].reason`
// +kubebuilder:printcolumn:name="Secret",type=string,JSONPath=`.spec.secretRef.name`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Message",type=string,JSONPath=`.status.conditions[?(@.status=="True")].message`,priority=1
type CredentialsRequest struct {
	metav1.TypeMeta `json:",inline"`
	// +optional
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec says which permissions are needed, and where the Secret goes.
	// +required
	Spec CredentialsRequestSpec `json:"spec"`
	// status is what the hub has observed of the Secret, in the workspace and on members.
	// +optional
	// +kubebuilder:default={provisioned: false, lastSyncGeneration: 0}
	Status CredentialsRequestStatus `json:"status,omitempty"`
}

// CredentialsRequestSpec says which permissions are needed, and where the Secret goes.
type CredentialsRequestSpec struct {
	// secretRef has the name and the namespace of the Secret to make. The request's author must have the
	// right to write Secrets there.
	// +required
	SecretRef corev1.ObjectReference `json:"secretRef"`
	// providerSpec holds the permissions. Its kind, such as AWSProviderSpec, names the platform.
	// +optional
	// +kubebuilder:pruning:PreserveUnknownFields
	ProviderSpec *runtime.RawExtension `json:"providerSpec,omitempty"`
	// serviceAccountNames are the accounts in the Secret's namespace that use the credentials. A role that
	// the hub manages trusts only these.
	// +optional
	// +listType=atomic
	ServiceAccountNames []string `json:"serviceAccountNames,omitempty"`
	// cloudTokenPath is where pods have the token that they exchange for short-lived credentials.
	// It defaults to /var/run/secrets/openshift/serviceaccount/token, and on AWS to
	// /var/run/secrets/kubernetes.io/serviceaccount/token unless the hub manages the role.
	// +optional
	CloudTokenPath string `json:"cloudTokenPath,omitempty"`
}

// CredentialsRequestStatus is what the hub has observed of a request's Secret.
type CredentialsRequestStatus struct {
	// provisioned is true while the Secret exists wherever it is needed, and is current if the hub made it.
	// +required
	Provisioned bool `json:"provisioned"`
	// lastSyncGeneration is the latest generation that was provisioned.
	// +required
	LastSyncGeneration int64 `json:"lastSyncGeneration"`
	// lastSyncTimestamp is when this status last changed.
	// +optional
	LastSyncTimestamp *metav1.Time `json:"lastSyncTimestamp,omitempty"`
	// lastSyncCloudCredsSecretResourceVersion is that of the root Secret when the request was last provisioned.
	// +optional
	LastSyncCloudCredsSecretResourceVersion string `json:"lastSyncCloudCredsSecretResourceVersion,omitempty"`
	// lastSyncInfrastructureResourceVersion is that of the CloudAccount when the request was last provisioned.
	// +optional
	LastSyncInfrastructureResourceVersion string `json:"lastSyncInfrastructureResourceVersion,omitempty"`
	// providerStatus names what was made in the cloud for the workspace's own Secret.
	// "atoll credentials list" shows the members' too.
	// +optional
	// +kubebuilder:pruning:PreserveUnknownFields
	ProviderStatus *runtime.RawExtension `json:"providerStatus,omitempty"`
	// conditions tell of trouble. A request that never had any has none.
	// +optional
	// +listType=map
	// +listMapKey=type
	Conditions []CredentialsRequestCondition `json:"conditions,omitempty"`
}

// CredentialsRequestCondition is one kind of trouble, present or past.
type CredentialsRequestCondition struct {
	// type of the condition.
	// +required
	Type string `json:"type"`
	// status is True or False.
	// +required
	Status corev1.ConditionStatus `json:"status"`
	// lastProbeTime is when the condition last changed in any way.
	// +optional
	LastProbeTime metav1.Time `json:"lastProbeTime,omitzero"`
	// lastTransitionTime is when its status last changed.
	// +optional
	LastTransitionTime metav1.Time `json:"lastTransitionTime,omitzero"`
	// reason is the cause in one word.
	// +optional
	Reason string `json:"reason,omitempty"`
	// message is the cause in full.
	// +optional
	Message string `json:"message,omitempty"`
}

// CredentialsRequestList is a list of CredentialsRequests.
//
// +kubebuilder:object:root=true
type CredentialsRequestList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []CredentialsRequest `json:"items"`
}
