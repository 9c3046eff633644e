// Package credentials does what the "atoll credentials" commands ask for.
package credentials

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/gentype"
	"k8s.io/client-go/rest"

	requestv1 "github.com/atoll-dev/atoll/api/cloudcredential/v1"
	credentialsv1 "github.com/atoll-dev/atoll/api/credentials/v1alpha1"
	"github.com/atoll-dev/atoll/internal/cli/client"
	"github.com/atoll-dev/atoll/internal/credentials/report"
	"github.com/atoll-dev/atoll/internal/view"
)

const pollEvery = 200 * time.Millisecond

// Requests returns a client for the requests of a namespace, or of all if it is empty.
func Requests(w *client.Workspace, namespace string) *gentype.ClientWithList[*requestv1.CredentialsRequest, *requestv1.CredentialsRequestList] {
	return client.Typed[requestv1.CredentialsRequest, requestv1.CredentialsRequestList](w, requestv1.RequestResource, namespace)
}

func accounts(w *client.Workspace) *gentype.ClientWithList[*credentialsv1.CloudAccount, *credentialsv1.CloudAccountList] {
	return client.Typed[credentialsv1.CloudAccount, credentialsv1.CloudAccountList](w, credentialsv1.AccountResource, "")
}

// Find returns the named requests, or all if there is no name. Without a namespace, a name must be unique
// in the workspace.
func Find(ctx context.Context, w *client.Workspace, namespace string, names []string) ([]requestv1.CredentialsRequest, error) {
	list, err := Requests(w, namespace).List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	if len(names) == 0 {
		return list.Items, nil
	}
	var found []requestv1.CredentialsRequest
	for _, name := range names {
		named := slices.DeleteFunc(slices.Clone(list.Items), func(r requestv1.CredentialsRequest) bool { return r.Name != name })
		switch {
		case len(named) > 1:
			return nil, fmt.Errorf("both %s and %s have a credentialsrequest %s; choose with -n", named[0].Namespace, named[1].Namespace, name)
		case len(named) == 0 && namespace != "":
			return nil, fmt.Errorf(`there is no credentialsrequest %s in the namespace %s; "atoll credentials list -A" shows all`, name, namespace)
		case len(named) == 0:
			return nil, fmt.Errorf(`there is no credentialsrequest %s in the workspace %s; "atoll credentials list" shows all`, name, w.Path)
		}
		found = append(found, named[0])
	}
	return found, nil
}

// List returns the identities of a namespace's requests, or of all.
func List(ctx context.Context, w *client.Workspace, namespace string) ([]report.Identity, error) {
	var list report.List
	err := ask(ctx, w.Kube.Discovery().RESTClient().Get().AbsPath(report.ListPath).Param(report.NamespaceParameter, namespace), &list)
	return list.Identities, err
}

// Plan returns what would change in the cloud if a request were as given.
func Plan(ctx context.Context, w *client.Workspace, request *requestv1.CredentialsRequest) (plan report.Plan, err error) {
	body, err := json.Marshal(request)
	if err == nil {
		err = ask(ctx, w.Kube.Discovery().RESTClient().Verb(http.MethodPost).AbsPath(report.PlanPath).Body(body), &plan)
	}
	return plan, err
}

func ask(ctx context.Context, request *rest.Request, into any) error {
	result := request.Do(ctx)
	if err := result.Error(); err != nil {
		return err
	}
	body, _ := result.Raw()
	return json.Unmarshal(body, into)
}

// Keyed returns the identities of some requests that have a minted key, and are kept current.
func Keyed(identities []report.Identity, requests ...requestv1.CredentialsRequest) []report.Identity {
	return slices.DeleteFunc(slices.Clone(identities), func(i report.Identity) bool {
		return i.KeyCreated.IsZero() || i.State == report.Kept || i.State == report.Revoking ||
			!slices.ContainsFunc(requests, func(r requestv1.CredentialsRequest) bool { return r.Namespace == i.Namespace && r.Name == i.Request })
	})
}

// Rotate asks for new keys for a request.
func Rotate(ctx context.Context, w *client.Workspace, request requestv1.CredentialsRequest) error {
	patch := fmt.Sprintf(`{"metadata":{"annotations":{%q:%q}}}`, credentialsv1.RotateAnnotation, time.Now().UTC().Format(time.RFC3339Nano))
	_, err := Requests(w, request.Namespace).Patch(ctx, request.Name, types.MergePatchType, []byte(patch), metav1.PatchOptions{})
	return err
}

// AwaitRotation waits until the requests' old keys are gone. If that takes too long, it says what holds them.
func AwaitRotation(ctx context.Context, w *client.Workspace, namespace string, requests []requestv1.CredentialsRequest, timeout time.Duration) error {
	var waiting []string
	err := wait.PollUntilContextTimeout(ctx, pollEvery, timeout, true, func(context.Context) (bool, error) {
		identities, err := List(ctx, w, namespace)
		waiting = nil
		for _, i := range Keyed(identities, requests...) {
			if i.Rotating {
				waiting = append(waiting, strings.TrimSuffix(fmt.Sprintf("\n  %s: %s", Describe(i), view.IdentityTrouble(i)), ": "))
			}
		}
		return len(waiting) == 0, err
	})
	if wait.Interrupted(err) && ctx.Err() == nil {
		return fmt.Errorf("not rotated after %s; the hub keeps trying:%s", timeout, strings.Join(waiting, ""))
	}
	return err
}

// Describe names an identity by its request and its cluster.
func Describe(i report.Identity) string {
	if i.Cluster == "" {
		return i.Namespace + "/" + i.Request
	}
	return i.Namespace + "/" + i.Request + " on " + i.Cluster
}
