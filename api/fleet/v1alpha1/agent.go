package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// ReasonAgentDisconnected means that the member's agent has no tunnel to the hub.
const ReasonAgentDisconnected = "AgentDisconnected"

// ClusterAgent admits the agent of a member that the hub does not dial.
type ClusterAgent struct {
	// tokenHash is the SHA-256, in hex, of the one-time token for which the agent gets its first
	// certificate. Changing it revokes every certificate that descends from the earlier token.
	// +required
	// +kubebuilder:validation:Pattern=`^[0-9a-f]{64}$`
	TokenHash string `json:"tokenHash"`
	// tokenExpires is the time by which the token must be used.
	// +required
	TokenExpires metav1.Time `json:"tokenExpires"`
}

// SpentToken records that an agent has used its one-time token.
type SpentToken struct {
	// tokenHash is the token's spec.agent.tokenHash.
	// +required
	TokenHash string `json:"tokenHash"`
	// keyHash is the SHA-256, in hex, of the public key that the token was spent on. The holder of that
	// key may ask again, in case the answer was lost.
	// +required
	KeyHash string `json:"keyHash"`
}
