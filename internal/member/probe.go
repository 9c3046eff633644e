package member

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"regexp"
	"syscall"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/version"

	"github.com/atoll-dev/atoll/internal/egress"
)

const (
	userAgent     = "atoll"
	maxProbeBytes = 1 << 20
)

var (
	errNotKubernetes = errors.New("its answer is not that of a Kubernetes API server")
	// shortWord bounds what an endpoint can put into a status.
	shortWord = regexp.MustCompile(`^[[:graph:]]{1,64}$`)
)

// statusError is an answer other than 200. Its body is dropped: the endpoint may be anything that the
// hub can reach, and may echo the token.
type statusError int

func (e statusError) Error() string {
	return fmt.Sprintf("it answers %d %s", int(e), http.StatusText(int(e)))
}

func (a Address) knownBy() string { return cmp.Or(a.KnownBy, metav1.NamespaceSystem) }

// probe asks the endpoint who it is.
func (c *Connection) probe(credential Credential) (Health, error) {
	ctx, cancel := context.WithTimeout(c.ctx, probeTimeout)
	defer cancel()
	health := Health{CredentialVersion: credential.Version}

	var namespace metav1.PartialObjectMetadata
	err := c.getJSON(ctx, "/api/v1/namespaces/"+c.address.knownBy(), credential.Token, &namespace)
	if err == nil && !shortWord.MatchString(string(namespace.UID)) {
		err = errNotKubernetes
	}
	if err != nil {
		return health, err
	}
	health.ID = string(namespace.UID)

	// The version is for display only, so a member that withholds it is healthy all the same.
	var info version.Info
	if c.getJSON(ctx, "/version", credential.Token, &info) == nil && shortWord.MatchString(info.GitVersion) {
		health.KubernetesVersion = info.GitVersion
	}
	return health, nil
}

func (c *Connection) getJSON(ctx context.Context, path, token string, into any) error {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, c.baseURL()+path, nil)
	if err != nil {
		return err
	}
	req.Header.Set("Accept", "application/json")
	req.Header.Set("User-Agent", userAgent)
	resp, err := c.send(req, token)
	if err != nil {
		return err
	}
	defer func() { _ = resp.Body.Close() }()
	body, err := io.ReadAll(io.LimitReader(resp.Body, maxProbeBytes))
	switch {
	case err != nil:
		return err
	case resp.StatusCode != http.StatusOK:
		return statusError(resp.StatusCode)
	case json.Unmarshal(body, into) != nil:
		return errNotKubernetes
	default:
		return nil
	}
}

// diagnose words a failed probe for a user.
func diagnose(address Address, err error) (Fault, string) {
	endpoint := address.Endpoint
	if refused, ok := errors.AsType[*egress.RefusedError](err); ok {
		return EgressRefused, refused.Error()
	}
	if failure, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return Untrusted, fmt.Sprintf("the certificate of %s is not trusted: %s", endpoint, certificateCause(failure.Err))
	}
	switch {
	case errors.Is(err, statusError(http.StatusUnauthorized)):
		return TokenRejected, endpoint + " does not accept the token; join the cluster again to replace it"
	case errors.Is(err, statusError(http.StatusForbidden)):
		return TokenRejected, endpoint + " does not let the token get the namespace " + address.knownBy() + "; join the cluster again to restore its rights"
	default:
		return Unreachable, fmt.Sprintf("cannot reach %s: %s", endpoint, networkCause(err))
	}
}

// certificateCause leaves out the current time, which x509 puts in the message of an expiry.
func certificateCause(err error) string {
	if invalid, ok := errors.AsType[x509.CertificateInvalidError](err); ok && invalid.Reason == x509.Expired {
		return "it has expired, or is not yet valid"
	}
	if _, ok := errors.AsType[x509.UnknownAuthorityError](err); ok {
		return "it is signed by an authority that is not in the CA bundle"
	}
	return err.Error()
}

// networkCause leaves out local ports and stream numbers, which differ from one try to the next.
func networkCause(err error) string {
	if lookup, ok := errors.AsType[*net.DNSError](err); ok {
		if lookup.IsNotFound {
			return "there is no host " + lookup.Name
		}
		return "the name " + lookup.Name + " could not be resolved"
	}
	if timeout, ok := errors.AsType[net.Error](err); ok && timeout.Timeout() {
		return "no answer within " + probeTimeout.String()
	}
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		return errno.Error()
	}
	if _, ok := errors.AsType[tls.RecordHeaderError](err); ok {
		return "it does not speak TLS"
	}
	if _, ok := errors.AsType[statusError](err); ok || errors.Is(err, errNotKubernetes) || errors.Is(err, egress.ErrRedirect) {
		return err.Error()
	}
	return "the connection broke"
}
