package v1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// AWSProviderSpec is the providerSpec of a request for AWS.
type AWSProviderSpec struct {
	metav1.TypeMeta `json:",inline"`
	// StatementEntries are the statements of the policy.
	StatementEntries []StatementEntry `json:"statementEntries"`
	// STSIAMRoleARN is the role to assume with short-lived tokens.
	STSIAMRoleARN string `json:"stsIAMRoleARN,omitempty"`
}

// StatementEntry is one statement of an IAM policy.
type StatementEntry struct {
	Effect   string   `json:"effect"`
	Action   []string `json:"action"`
	Resource string   `json:"resource"`
	// PolicyCondition holds, for each operator and key, any JSON value.
	PolicyCondition map[string]map[string]runtime.RawExtension `json:"policyCondition,omitempty"`
}

// GCPProviderSpec is the providerSpec of a request for Google Cloud.
type GCPProviderSpec struct {
	metav1.TypeMeta `json:",inline"`
	// PredefinedRoles are bound in the project.
	PredefinedRoles []string `json:"predefinedRoles,omitempty"`
	// Permissions go in a custom role.
	Permissions []string `json:"permissions,omitempty"`
	// SkipServiceCheck grants permissions even if their APIs are not enabled.
	SkipServiceCheck bool `json:"skipServiceCheck,omitempty"`
	// ServiceAccountEmail and Audience are for workload identity federation.
	ServiceAccountEmail string `json:"serviceAccountEmail,omitempty"`
	Audience            string `json:"audience,omitempty"`
}

// AzureProviderSpec is the providerSpec of a request for Azure.
type AzureProviderSpec struct {
	metav1.TypeMeta `json:",inline"`
	// RoleBindings, Permissions and DataPermissions say what the component needs.
	RoleBindings    []RoleBinding `json:"roleBindings,omitempty"`
	Permissions     []string      `json:"permissions,omitempty"`
	DataPermissions []string      `json:"dataPermissions,omitempty"`
	// These four are for workload identity.
	AzureClientID       string `json:"azureClientID,omitempty"`
	AzureTenantID       string `json:"azureTenantID,omitempty"`
	AzureSubscriptionID string `json:"azureSubscriptionID,omitempty"`
	AzureRegion         string `json:"azureRegion,omitempty"`
}

// RoleBinding names an Azure role.
type RoleBinding struct {
	Role string `json:"role"`
}
