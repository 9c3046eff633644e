// Package tunnel is what a hub and an agent say to each other.
//
// The agent opens a WebSocket to the hub, which firewalls, proxies and load balancers pass. Inside it the
// two run TLS once more, in which the agent proves that it holds its certificate's key, so whatever
// stands in between needs no part in authentication. Inside that, yamux carries the hub's streams, each
// a plain HTTP/1.1 connection to the agent. The agent opens none.
//
// The WebSocket's subprotocol is the version of all this. Within a version, headers, JSON fields and
// paths may be added, and each side ignores those that it does not know.
package tunnel

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"net/http"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// protocols are the versions that this build speaks, best first. One stays for a release after its
// successor has come, so that hubs and agents can be upgraded in either order.
var protocols = []string{"v1.tunnel.atoll.dev"}

// Paths at the hub, within a workspace.
const (
	// AgentsPath is followed by a Cluster's name. DELETE there has its agent remove itself.
	AgentsPath = "/atoll/agents/"
	// CertificatePath follows that. It takes a CertificateRequest by POST, and serves a CertificateReply.
	CertificatePath = "/certificate"
	// ConnectPath follows it too, and is where the tunnel opens.
	ConnectPath = "/tunnel"
)

// Hosts of the requests in a tunnel.
const (
	// MemberHost is for the member's API server, to which the agent adds its credentials.
	MemberHost = "member.invalid"
	// AgentHost is for the agent itself. Nothing that a user sends through the hub can name it.
	AgentHost = "agent.invalid"
	// InstallationPath there takes DELETE, upon which the agent removes what joining made.
	InstallationPath = "/installation"
)

const (
	// NoAnswerHeader marks the agent's answer to a request for which the member gave none.
	NoAnswerHeader = "Atoll-No-Answer"

	certificateHeader = "Atoll-Agent-Certificate"
	versionHeader     = "Atoll-Agent-Version"

	// MaxMessage bounds a request for a certificate, and each answer that is read whole.
	MaxMessage = 16 << 10
)

// CertificateRequest asks for a certificate, with either the one-time token or the present certificate.
type CertificateRequest struct {
	// Request is a PKCS #10 request as DER, of which only the key counts.
	Request []byte `json:"request"`
	Token   string `json:"token,omitempty"`
	// Certificate is DER, and Signature is its key's ECDSA signature of the SHA-256 of Request.
	Certificate []byte `json:"certificate,omitempty"`
	Signature   []byte `json:"signature,omitempty"`
}

// CertificateReply is the answer to a CertificateRequest.
type CertificateReply struct {
	// Certificate is DER.
	Certificate []byte `json:"certificate"`
}

// Hash returns what a Cluster holds in place of a token or a key.
func Hash(value []byte) string {
	return fmt.Sprintf("%x", sha256.Sum256(value))
}

// Refusal returns the reason in an answer that is not the one that was hoped for.
func Refusal(resp *http.Response) error {
	var status metav1.Status
	if json.NewDecoder(io.LimitReader(resp.Body, MaxMessage)).Decode(&status) != nil || status.Message == "" {
		return fmt.Errorf("the answer is %s", resp.Status)
	}
	return fmt.Errorf("the answer is %s: %s", resp.Status, status.Message)
}
