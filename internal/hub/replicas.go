package hub

import (
	"context"
	"crypto/tls"
	"net"
	"net/http"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/endpoints/request"

	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
	"github.com/atoll-dev/atoll/internal/archive"
	"github.com/atoll-dev/atoll/internal/hub/pki"
	"github.com/atoll-dev/atoll/internal/kubefed/kinds"
	"github.com/atoll-dev/atoll/internal/server/authz"
	"github.com/atoll-dev/atoll/internal/store"
)

const peerTimeout = 5 * time.Second

// peerTransport reaches the other replicas, which have the same authorities. It speaks HTTP/1, which has upgrades.
func peerTransport(certificates *pki.Keeper) http.RoundTripper {
	return &http.Transport{
		DialContext:         (&net.Dialer{Timeout: peerTimeout}).DialContext,
		TLSHandshakeTimeout: peerTimeout,
		IdleConnTimeout:     time.Minute,
		MaxIdleConnsPerHost: 64,
		DisableCompression:  true,
		TLSClientConfig: &tls.Config{
			ServerName: ownServerName, RootCAs: certificates.Current().CA.Pool(),
			GetClientCertificate: func(*tls.CertificateRequestInfo) (*tls.Certificate, error) {
				return certificates.Current().Admin.TLS(), nil
			},
		},
	}
}

// needsLeader picks the requests that need what only the leader has: the members, what has been observed of them,
// and the writes that are under way.
func (w *wiring) needsLeader(ctx context.Context, workspace string, info *request.RequestInfo) bool {
	if !info.IsResourceRequest {
		return strings.HasPrefix(info.Path, authz.RoutePrefix) && info.Path != archive.BackupPath
	}
	view, resource := w.Runtime.View(ctx), schema.GroupResource{Group: info.APIGroup, Resource: info.Resource}
	if resource == fleetv1.ClusterResource.GroupResource() && info.Subresource == "proxy" || resource == kinds.PropagatedVersions.GroupResource() {
		return true
	}
	if defined, ok := w.api.Catalog.Defined(view, workspace, resource); ok && w.api.Backends.ConvertsOnMembers(view, workspace, defined.Definition) {
		return true
	}
	// Addresses are allocated, and quotas counted, among the writes that one process has admitted.
	return slices.Contains([]string{"create", "update", "patch"}, info.Verb) && (resource == corev1.Resource("services") ||
		info.Namespace != "" && len(view.Keys(store.Resource{Name: "resourcequotas"}, workspace, info.Namespace)) > 0)
}
