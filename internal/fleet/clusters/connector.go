package clusters

import (
	"context"
	"fmt"
	"strings"

	"golang.org/x/net/http/httpguts"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
	"github.com/atoll-dev/atoll/internal/egress"
	"github.com/atoll-dev/atoll/internal/member"
	"github.com/atoll-dev/atoll/internal/reconcile"
	"github.com/atoll-dev/atoll/internal/store"
	"github.com/atoll-dev/atoll/internal/tunnel"
)

// link is the connection that was made for one version of a Cluster and of its Secret.
type link struct {
	uid           types.UID
	generation    int64
	secretVersion string
	// expectedID is the member that the connection carries requests to.
	expectedID string
	// Either there is a connection, or invalid says why none can be made.
	connection *member.Connection
	invalid    string
}

// connector holds a connection for each Cluster that has an agent, or names a usable token and CA.
type connector struct {
	dialer   *egress.Dialer
	clusters *reconcile.Stored[*fleetv1.Cluster]
	secrets  *reconcile.Stored[*corev1.Secret]
	links    *reconcile.Table[store.Key, link]
	probed   *reconcile.Signal[*member.Connection]
}

func newConnector(r *reconcile.Runtime, dialer *egress.Dialer, clusters *reconcile.Stored[*fleetv1.Cluster], secrets *reconcile.Stored[*corev1.Secret]) *connector {
	return &connector{
		dialer:   dialer,
		clusters: clusters,
		secrets:  secrets,
		links:    reconcile.NewTable[store.Key](r, func(a, b link) bool { return a == b }),
		probed:   reconcile.NewSignal[*member.Connection](r),
	}
}

// run sets its rows at once instead of putting them, since a row that was lost would leak a connection.
func (c *connector) run(pass *reconcile.Pass, key store.Key) error {
	previous, _ := c.links.Peek(key)
	var next link
	if cluster, ok := c.clusters.Get(pass, key); ok && isJoined(cluster) {
		next = c.relink(pass, key.Workspace, cluster, previous)
		c.links.Set(key, next)
	} else {
		c.links.Delete(key)
	}
	if previous.connection != nil && previous.connection != next.connection {
		previous.connection.Close()
	}
	return nil
}

func (c *connector) relink(pass *reconcile.Pass, workspace string, cluster *fleetv1.Cluster, previous link) link {
	next := link{uid: cluster.UID, generation: cluster.Generation, expectedID: cluster.Status.ID}
	var credential member.Credential
	var err error
	if cluster.Spec.Agent == nil {
		credential, err = c.credential(pass, workspace, cluster.Spec.Connection.SecretRef)
	}
	next.secretVersion = credential.Version
	if err == nil {
		// The pass's own context is the runtime's, which ends the connection when the hub stops.
		next.connection, err = c.connect(pass.Context, cluster, credential, previous)
	}
	if err != nil {
		next.invalid = err.Error()
		return next
	}
	next.connection.Expect(next.expectedID)
	return next
}

// connect keeps the previous connection if it leads to the same place.
func (c *connector) connect(ctx context.Context, cluster *fleetv1.Cluster, credential member.Credential, previous link) (*member.Connection, error) {
	address := addressOf(cluster)
	if previous.connection != nil && previous.uid == cluster.UID && previous.connection.Address() == address {
		previous.connection.SetCredential(credential)
		return previous.connection, nil
	}
	return member.Connect(ctx, c.dialer, address, credential, c.probed.Wake)
}

func addressOf(cluster *fleetv1.Cluster) member.Address {
	spec := cluster.Spec.Connection
	address := member.Address{Endpoint: spec.Endpoint, CABundle: string(spec.CABundle), ServerName: spec.TLSServerName, KnownBy: cluster.Spec.KnownBy()}
	if cluster.Spec.Agent != nil {
		// So a new token replaces the connection, which closes the earlier agent's tunnel.
		address.Agent = cluster.Spec.Agent.TokenHash
	}
	return address
}

// line returns the line that was made for an agent, or nil.
func (c *connector) line(id tunnel.Identity) *tunnel.Line {
	found, _ := c.links.Peek(store.Key{Workspace: id.Workspace, Name: id.Cluster})
	if found.connection == nil || string(found.uid) != id.UID || found.connection.Address().Agent != id.TokenHash {
		return nil
	}
	return found.connection.Line()
}

func (c *connector) credential(pass *reconcile.Pass, workspace string, ref fleetv1.SecretReference) (member.Credential, error) {
	key := secretKey(workspace, ref)
	secret, ok := c.secrets.Get(pass, key)
	if !ok {
		return member.Credential{}, fmt.Errorf("the secret %s, which should hold the token, does not exist", key.Local())
	}
	credential := member.Credential{Token: tokenIn(secret), Version: secret.ResourceVersion}
	if credential.Token == "" || !httpguts.ValidHeaderFieldValue(credential.Token) {
		return credential, fmt.Errorf("the secret %s has no bearer token under the key %q", key.Local(), fleetv1.MemberTokenKey)
	}
	return credential, nil
}

// observed returns a Cluster's link and, if its connection has been probed, the outcome.
func (c *connector) observed(pass *reconcile.Pass, key store.Key, uid types.UID) (link, member.Health, bool) {
	found, _ := c.links.Get(pass, key)
	if found.uid != uid {
		return link{}, member.Health{}, false
	}
	if found.connection == nil {
		return found, member.Health{}, false
	}
	c.probed.Track(pass, found.connection)
	health, probed := found.connection.Health()
	return found, health, probed
}

func secretKey(workspace string, ref fleetv1.SecretReference) store.Key {
	return store.Key{Workspace: workspace, Namespace: ref.Namespace, Name: ref.Name}
}

// tokenIn forgives the newline that a token made from a file ends in.
func tokenIn(secret *corev1.Secret) string {
	return strings.TrimSpace(string(secret.Data[fleetv1.MemberTokenKey]))
}
