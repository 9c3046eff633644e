package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
)

const (
	// RotateAnnotation on a CredentialsRequest rotates its keys each time that it gets a new value.
	RotateAnnotation = "credentials.atoll.dev/rotate"
	// IdentityAnnotation on a Secret names the identity whose credentials the hub put there.
	IdentityAnnotation = "credentials.atoll.dev/identity"
	// KeysAnnotation lists the keys of that Secret which the hub wrote. It leaves the others.
	KeysAnnotation = "credentials.atoll.dev/keys"
	// RootSecretType marks a Secret as root credentials, which no Placement delivers even while no account names it.
	RootSecretType = "credentials.atoll.dev/root"
)

// Conditions of a CloudAccount.
const (
	// AccountReady is true while the account's mode is known, and it has the root Secret that this needs.
	AccountReady = "Ready"
	// AccountDegraded is true while any request that the account serves is failing.
	AccountDegraded = "Degraded"
)

// Reasons of a CloudAccount's conditions.
const (
	// ReasonConfigured means that the mode is set, and the root Secret has the right form.
	ReasonConfigured = "Configured"
	// ReasonProbed means that the cloud told which mode the root credentials allow.
	ReasonProbed = "Probed"
	// ReasonProbing means that the cloud has yet to answer.
	ReasonProbing = "Probing"
	// ReasonProbeFailed means that the cloud could not be asked, or would not tell.
	ReasonProbeFailed = "ProbeFailed"
	// ReasonInvalidRootSecret means that the root Secret is missing or unusable.
	ReasonInvalidRootSecret = "InvalidRootSecret"
	// ReasonSuperseded means that an older account serves all that this one would.
	ReasonSuperseded = "Superseded"
	// ReasonCredentialsFailing means that some requests are failing.
	ReasonCredentialsFailing = "CredentialsFailing"
	// ReasonAsExpected means that none is.
	ReasonAsExpected = "AsExpected"
)

// Platform is a cloud. A request is for the platform with which its providerSpec's kind begins.
//
// +kubebuilder:validation:Enum=AWS;GCP;Azure;OpenStack;VSphere;Ovirt;Kubevirt;IBMCloud;IBMCloudPowerVS;Nutanix
type Platform string

// The platforms.
const (
	AWS             Platform = "AWS"
	GCP             Platform = "GCP"
	Azure           Platform = "Azure"
	OpenStack       Platform = "OpenStack"
	VSphere         Platform = "VSphere"
	Ovirt           Platform = "Ovirt"
	Kubevirt        Platform = "Kubevirt"
	IBMCloud        Platform = "IBMCloud"
	IBMCloudPowerVS Platform = "IBMCloudPowerVS"
	Nutanix         Platform = "Nutanix"
)

// Mode says where a request's credentials come from.
//
// +kubebuilder:validation:Enum=Mint;Passthrough;Manual;ShortLived
type Mode string

const (
	// Mint makes an identity in the cloud with just the permissions that are asked for.
	Mint Mode = "Mint"
	// Passthrough hands out the root credentials.
	Passthrough Mode = "Passthrough"
	// Manual waits for someone to supply the Secret.
	Manual Mode = "Manual"
	// ShortLived writes a Secret that tells pods how to exchange their tokens for credentials.
	ShortLived Mode = "ShortLived"
)

// CloudAccount is an account of a cloud, from which CredentialsRequests for its platform are served.
// Writing one needs the right to get its root Secret.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster,categories=atoll
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Platform",type=string,JSONPath=`.spec.platform`
// +kubebuilder:printcolumn:name="Mode",type=string,JSONPath=`.status.mode`
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Degraded",type=string,JSONPath=`.status.conditions[?(@.type=="Degraded")].status`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Message",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].message`,priority=1
type CloudAccount struct {
	metav1.TypeMeta `json:",inline"`
	// +optional
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec says how the hub reaches the cloud, and what it may grant there.
	// +required
	Spec CloudAccountSpec `json:"spec"`
	// status is what the hub has observed of the account and its requests.
	// +optional
	Status CloudAccountStatus `json:"status,omitzero"`
}

// CloudAccountSpec says how the hub reaches a cloud, and what it may grant there.
//
// +kubebuilder:validation:XValidation:rule=`!(has(self.mode) && self.mode == 'Mint' && self.platform == 'Azure')`,message="Azure does not support mode Mint: it needed the Azure AD Graph API, which is retired; use ShortLived, Passthrough or Manual"
// +kubebuilder:validation:XValidation:rule=`!has(self.mode) || self.platform in ['AWS', 'GCP', 'Azure'] || self.mode in ['Passthrough', 'Manual']`,message="this platform supports neither mode Mint nor ShortLived"
// +kubebuilder:validation:XValidation:rule=`!has(self.mode) || !(self.platform in ['IBMCloud', 'IBMCloudPowerVS', 'Nutanix']) || self.mode == 'Manual'`,message="this platform supports only mode Manual"
// +kubebuilder:validation:XValidation:rule=`has(self.secretRef) || !has(self.mode) || !(self.mode in ['Mint', 'Passthrough'])`,message="modes Mint and Passthrough need secretRef"
// +kubebuilder:validation:XValidation:rule=`!has(self.manageRoles) || !self.manageRoles || self.platform == 'AWS' && has(self.mode) && self.mode == 'ShortLived' && has(self.secretRef)`,message="manageRoles needs platform AWS, mode ShortLived and secretRef"
type CloudAccountSpec struct {
	// platform is the cloud. It cannot be changed.
	// +required
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="cannot be changed; make another CloudAccount"
	Platform Platform `json:"platform"`
	// mode says where credentials come from. Omitted, it is Mint if the root credentials can mint, else
	// Passthrough, and Manual if there is no secretRef.
	// +optional
	Mode Mode `json:"mode,omitempty"`
	// secretRef names the root Secret, whose keys are those that OpenShift uses for the platform.
	// +optional
	SecretRef *fleetv1.SecretReference `json:"secretRef,omitempty"`
	// region chooses the AWS partition, and is the region of simulated requests. It defaults to us-east-1.
	// On Azure it stands in for a region that the root Secret lacks.
	// +optional
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[a-zA-Z0-9][-a-zA-Z0-9]*$`
	Region string `json:"region,omitempty"`
	// infrastructureName starts the names of what is made in the cloud, and goes in its tags.
	// It defaults to "atoll".
	// +optional
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[a-zA-Z0-9][-_.a-zA-Z0-9]*$`
	InfrastructureName string `json:"infrastructureName,omitempty"`
	// endpoints replace the cloud's own.
	// +optional
	Endpoints Endpoints `json:"endpoints,omitzero"`
	// clusters are the members that the account serves. Omitted, it serves the workspace itself, and
	// the members that no other account names.
	// +optional
	Clusters *fleetv1.ClusterTerms `json:"clusters,omitempty"`
	// limits caps what requests may ask for. Omitted, they may ask for anything.
	// +optional
	Limits *Limits `json:"limits,omitempty"`
	// manageRoles has the hub set up AWS STS for a request that has no stsIAMRoleARN: an OIDC provider for
	// each cluster's issuer, and a role that only the request's service accounts may assume.
	// +optional
	ManageRoles bool `json:"manageRoles,omitempty"`
	// rotateAfter is the age at which a minted key is replaced, such as 720h. Omitted, none is.
	// +optional
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:XValidation:rule=`self.matches('^([0-9]+([.][0-9]+)?(ms|s|m|h))+$') && duration(self) >= duration('1s')`,message="must be a duration of at least 1s, in hours, minutes or seconds, such as 720h"
	RotateAfter *metav1.Duration `json:"rotateAfter,omitempty"`
	// keepOldKeyFor is how long a replaced key stays valid once every Secret has the new one, for pods
	// that have yet to read it. It defaults to no time.
	// +optional
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:XValidation:rule=`self.matches('^([0-9]+([.][0-9]+)?(ms|s|m|h))+$') && duration(self) >= duration('0s')`,message="must be a duration in hours, minutes or seconds, such as 10m"
	KeepOldKeyFor *metav1.Duration `json:"keepOldKeyFor,omitempty"`
	// checkEvery is how often each identity is compared with the cloud, and repaired. It defaults to 1h.
	// +optional
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:XValidation:rule=`self.matches('^([0-9]+([.][0-9]+)?(ms|s|m|h))+$') && duration(self) >= duration('1s')`,message="must be a duration of at least 1s, in hours, minutes or seconds, such as 1h"
	CheckEvery *metav1.Duration `json:"checkEvery,omitempty"`
}

// Endpoints are the addresses of a cloud's APIs. The hub's egress rules apply to them.
type Endpoints struct {
	// iam is that of AWS or GCP.
	// +optional
	IAM Endpoint `json:"iam,omitempty"`
	// sts is that of AWS.
	// +optional
	STS Endpoint `json:"sts,omitempty"`
	// resourceManager is that of GCP.
	// +optional
	ResourceManager Endpoint `json:"resourceManager,omitempty"`
	// serviceUsage is that of GCP.
	// +optional
	ServiceUsage Endpoint `json:"serviceUsage,omitempty"`
	// token is the whole URL at which GCP exchanges a key for a token. It defaults to the root key's token_uri.
	// +optional
	Token Endpoint `json:"token,omitempty"`
}

// Endpoint is an http or https URL.
//
// +kubebuilder:validation:MaxLength=2048
// +kubebuilder:validation:XValidation:rule=`isURL(self) && url(self).getScheme() in ['http', 'https'] && size(url(self).getHostname()) > 0`,message="must be an http or https URL"
// +kubebuilder:validation:XValidation:rule=`!self.matches('[?#]|^[^/]*//[^/]*@')`,message="must not have a user name, a query or a fragment"
type Endpoint string

// Limits list all that a request may ask for. In an entry, * stands for any text, and case is ignored.
type Limits struct {
	// actions are AWS actions, and GCP and Azure permissions, such as s3:Get*. Omitted, none is allowed.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=2000
	// +kubebuilder:validation:items:MaxLength=256
	Actions []string `json:"actions,omitempty"`
	// roles are GCP's predefined roles and Azure's roles, such as roles/dns.admin. Omitted, none is allowed.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=2000
	// +kubebuilder:validation:items:MaxLength=256
	Roles []string `json:"roles,omitempty"`
}

// CloudAccountStatus is what the hub has observed of an account and its requests.
type CloudAccountStatus struct {
	// mode is the mode in force: the one that is set, or the one that was probed.
	// +optional
	Mode Mode `json:"mode,omitempty"`
	// probed identifies the root credentials and the endpoints that the mode was probed with.
	// +optional
	Probed string `json:"probed,omitempty"`
	// observedSecretVersion is the resourceVersion of the root Secret that the condition Ready is about.
	// +optional
	ObservedSecretVersion string `json:"observedSecretVersion,omitempty"`
	// conditions are Ready and Degraded.
	// +optional
	// +listType=map
	// +listMapKey=type
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

// CloudAccountList is a list of CloudAccounts.
//
// +kubebuilder:object:root=true
type CloudAccountList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []CloudAccount `json:"items"`
}
