package cli

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"strings"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/cli-runtime/pkg/printers"
)

// listings are the commands that show what an argument can be, by its name.
var listings = map[string]string{
	"PATH":         "atoll workspace list",
	"cluster NAME": "atoll cluster list",
	"PLACEMENT":    "kubectl get placements,clusterplacements -A",
}

// withAdvice returns an error's text, and what to do about it. A message of Atoll's own says that after a
// semicolon; this is for those of libraries and of Kubernetes' handlers.
func withAdvice(cmd *cobra.Command, err error) string {
	text := printers.EscapeTerminal(err.Error())
	if advice := adviceFor(cmd, err); advice != "" && !strings.Contains(text, "; ") {
		return text + "; " + advice
	}
	return text
}

func adviceFor(cmd *cobra.Command, err error) string {
	if status, ok := errors.AsType[*apierrors.StatusError](err); ok {
		return adviceForStatus(cmd, status)
	}
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return "check the path"
	case errors.Is(err, fs.ErrPermission):
		return "check the file's owner and mode"
	case errors.As(err, new(*tls.CertificateVerificationError)):
		return "check that the kubeconfig has that server's certificate authority, and a name that its certificate covers"
	case errors.As(err, new(*net.OpError)):
		return "check that the server is running, and that this is its address"
	case errors.Is(err, context.DeadlineExceeded):
		return `try again, or check the hub with "atoll doctor"`
	}
	return ""
}

func adviceForStatus(cmd *cobra.Command, status *apierrors.StatusError) string {
	switch {
	case apierrors.IsUnauthorized(status):
		return `sign in again with "atoll login", or ask the hub's administrator for a kubeconfig`
	// Admission refuses with the same code, and no right would help then.
	case apierrors.IsForbidden(status) && strings.Contains(status.Error(), `" cannot `):
		return `ask an administrator for that right, or see yours with "kubectl auth can-i --list"`
	case apierrors.IsNotFound(status) && listings[argumentName(cmd, 0)] != "":
		return fmt.Sprintf("%q shows those that exist", listings[argumentName(cmd, 0)])
	case apierrors.IsAlreadyExists(status):
		return "use that one, or choose another name"
	case apierrors.IsConflict(status) && strings.Contains(status.Error(), "has been modified"):
		return "run the command again"
	case apierrors.IsTooManyRequests(status) || status.ErrStatus.Code >= 500:
		return `try again, or check the hub and its members with "atoll doctor"`
	}
	return ""
}
