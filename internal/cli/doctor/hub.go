package doctor

import (
	"context"
	"crypto/x509"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/cert"

	"github.com/atoll-dev/atoll/internal/cli/client"
)

const (
	// expiryNotice is how long before its end a certificate is warned of.
	expiryNotice = 14 * 24 * time.Hour
	// mostSkew is the leeway that tokens have.
	mostSkew = time.Minute
)

func checkHub(ctx context.Context, w *client.Workspace) []Check {
	health, body, err := getFromHub(ctx, w, "/readyz?verbose")
	if err != nil {
		return []Check{unanswered("hub", err)}
	}
	checks := []Check{judgeHealth(w.HubURL(), health.code, body), judgeClock(health.date, time.Now())}
	if health.certificate != nil {
		checks = append(checks, judgeCertificate("hub's certificate", health.certificate, time.Now(), "renew the file of --tls-cert-file; the hub reloads it"))
	}
	return append(checks, checkRoom(ctx, w), checkUser(ctx, w))
}

// answer is what a response tells besides its body.
type answer struct {
	code        int
	date        string
	certificate *x509.Certificate
}

// getFromHub reads a path that is outside any workspace.
func getFromHub(ctx context.Context, w *client.Workspace, path string) (a answer, body string, err error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	web, err := rest.HTTPClientFor(w.Config)
	if err != nil {
		return a, "", err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, w.HubURL()+path, nil)
	if err != nil {
		return a, "", err
	}
	response, err := web.Do(request)
	if err != nil {
		return a, "", err
	}
	defer response.Body.Close()
	if a = (answer{code: response.StatusCode, date: response.Header.Get("Date")}); response.TLS != nil {
		a.certificate = response.TLS.PeerCertificates[0]
	}
	content, err := io.ReadAll(response.Body)
	return a, string(content), err
}

func judgeHealth(url string, code int, body string) Check {
	if code == http.StatusOK {
		return Check{Result: OK, Subject: "hub", Finding: "it is ready at " + url}
	}
	finding := fmt.Sprintf("it is not ready at %s (%d)", url, code)
	for line := range strings.Lines(body) {
		if failure, failed := strings.CutPrefix(line, "[-]"); failed {
			name, _, _ := strings.Cut(failure, " ")
			finding += ", and its check of " + name + " fails"
		}
	}
	return Check{Trouble, "hub", finding, "read the hub's log, which has the reason"}
}

func judgeClock(date string, now time.Time) Check {
	there, err := http.ParseTime(date)
	if err != nil {
		return Check{Result: Unknown, Subject: "hub's clock", Finding: "its answer has no date"}
	}
	if skew := now.Sub(there).Abs(); skew > mostSkew {
		return Check{Warning, "hub's clock", fmt.Sprintf("it differs from this machine's by %s", skew.Round(time.Second)), "set both by NTP, or fresh tokens may be refused"}
	}
	return Check{Result: OK, Subject: "hub's clock", Finding: "it agrees with this machine's"}
}

func judgeCertificate(subject string, certificate *x509.Certificate, now time.Time, advice string) Check {
	end := certificate.NotAfter.UTC().Format(time.DateOnly)
	if certificate.NotAfter.Sub(now) < expiryNotice {
		return Check{Warning, subject, "the certificate ends on " + end, advice}
	}
	return Check{Result: OK, Subject: subject, Finding: "it is valid until " + end}
}

func checkRoom(ctx context.Context, w *client.Workspace) Check {
	const subject = "hub's storage"
	metrics, body, err := getFromHub(ctx, w, "/metrics")
	switch {
	case err != nil:
		return unanswered(subject, err)
	case metrics.code == http.StatusForbidden:
		return Check{Result: Unknown, Subject: subject, Finding: noRight}
	case strings.Contains(body, "\natoll_storage_full 1\n"):
		return Check{Trouble, subject, "it is full, so writes are refused", "delete objects, free some of its disk, or raise --etcd-quota"}
	case strings.Contains(body, "\natoll_storage_full 0\n"):
		return Check{Result: OK, Subject: subject, Finding: "it has room"}
	default:
		return Check{Result: Unknown, Subject: subject, Finding: "the hub's metrics do not tell"}
	}
}

// checkUser asks in the root, which every user may enter.
func checkUser(ctx context.Context, w *client.Workspace) Check {
	const subject = "your credentials"
	var review *authenticationv1.SelfSubjectReview
	err := patiently(ctx, func(ctx context.Context) error {
		root, err := w.At(client.Root)
		if err == nil {
			review, err = root.Kube.AuthenticationV1().SelfSubjectReviews().Create(ctx, &authenticationv1.SelfSubjectReview{}, metav1.CreateOptions{})
		}
		return err
	})
	if err != nil {
		return unanswered(subject, err)
	}
	config := rest.CopyConfig(w.Config)
	_ = rest.LoadTLSFiles(config) // They have just been used.
	if own, err := cert.ParseCertsPEM(config.CertData); err == nil {
		if check := judgeCertificate(subject, own[0], time.Now(), "get a new kubeconfig from the hub's administrator"); check.Result != OK {
			return check
		}
	}
	return Check{Result: OK, Subject: subject, Finding: "the hub knows you as " + review.Status.UserInfo.Username}
}
