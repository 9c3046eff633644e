package gcp

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/jwt"
	projects "google.golang.org/api/cloudresourcemanager/v1"
	"google.golang.org/api/googleapi"
	"google.golang.org/api/iam/v1"
	"google.golang.org/api/option"
	"google.golang.org/api/serviceusage/v1"

	credentialsv1 "github.com/atoll-dev/atoll/api/credentials/v1alpha1"
	"github.com/atoll-dev/atoll/internal/credentials/cloud"
)

// A refusal's code is its HTTP status.
const (
	badRequest = "400"
	notFound   = "404"
	conflict   = "409"
	throttled  = "429"
)

type client struct {
	iam      *iam.Service
	projects *projects.Service
	usage    *serviceusage.Service
	project  string
	http     *http.Client
	tokenURL string
	// policy keeps our own writes of the project's policy from conflicting.
	policy sync.Mutex
}

func connect(account cloud.Account) (cloud.Client, error) {
	key, err := readKey(account.Root)
	if err == nil {
		err = key.check()
	}
	if err != nil {
		return nil, err
	}
	c := &client{project: key.Project, http: account.HTTP, tokenURL: cmp.Or(string(account.Endpoints.Token), key.TokenURL, "https://oauth2.googleapis.com/token")}
	authorized := &http.Client{Timeout: account.HTTP.Timeout, Transport: &oauth2.Transport{Source: oauth2.ReuseTokenSource(nil, tokenSource{c, key}), Base: account.HTTP.Transport}}
	at := func(endpoint credentialsv1.Endpoint, service string) []option.ClientOption {
		address := cmp.Or(strings.TrimSuffix(string(endpoint), "/"), "https://"+service+".googleapis.com")
		return []option.ClientOption{option.WithHTTPClient(authorized), option.WithEndpoint(address + "/")}
	}
	var errs [3]error
	c.iam, errs[0] = iam.NewService(context.Background(), at(account.Endpoints.IAM, "iam")...)
	c.projects, errs[1] = projects.NewService(context.Background(), at(account.Endpoints.ResourceManager, "cloudresourcemanager")...)
	c.usage, errs[2] = serviceusage.NewService(context.Background(), at(account.Endpoints.ServiceUsage, "serviceusage")...)
	return c, errors.Join(errs[:]...)
}

// tokenSource exchanges a key for tokens, and fails with a cloud.Error.
type tokenSource struct {
	client *client
	key    keyFile
}

func (s tokenSource) Token() (*oauth2.Token, error) {
	const call = "getting a token"
	config := jwt.Config{Email: s.key.Email, PrivateKey: []byte(s.key.PrivateKey), PrivateKeyID: s.key.PrivateKeyID, Scopes: []string{iam.CloudPlatformScope}, TokenURL: s.client.tokenURL}
	// The library turns a transport's error into text, so the error is kept on the way.
	transport := &lastFailure{next: s.client.http.Transport}
	ctx := context.WithValue(context.Background(), oauth2.HTTPClient, &http.Client{Timeout: s.client.http.Timeout, Transport: transport})
	token, err := config.TokenSource(ctx).Token()
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		var answer struct {
			Code        string `json:"error"`
			Description string `json:"error_description"`
		}
		// Any other body leaves the status to speak.
		_ = json.Unmarshal(refusal.Body, &answer)
		return nil, cloud.Refusal(call, cmp.Or(answer.Code, "refused"), cmp.Or(answer.Description, http.StatusText(refusal.Response.StatusCode)))
	}
	if err != nil {
		return nil, cloud.Unanswered(call, cmp.Or(transport.err, err))
	}
	return token, nil
}

type lastFailure struct {
	next http.RoundTripper
	err  error
}

func (l *lastFailure) RoundTrip(request *http.Request) (response *http.Response, err error) {
	response, l.err = l.next.RoundTrip(request)
	return response, l.err
}

// explain returns the cloud.Error for a call's failure, or nil if there is none or its code is harmless.
func explain(call string, err error, harmless ...string) error {
	if err == nil {
		return nil
	}
	if explained, ok := errors.AsType[*cloud.Error](err); ok {
		return explained
	}
	refusal, ok := errors.AsType[*googleapi.Error](err)
	if !ok {
		return cloud.Unanswered(call, err)
	}
	failure := cloud.Refusal(call, strconv.Itoa(refusal.Code), cmp.Or(refusal.Message, http.StatusText(refusal.Code)))
	if refusal.Message == "" {
		// A 404 from anything but the API does not mean that something is gone.
		failure.Code = "HTTP " + failure.Code
	}
	if slices.Contains(harmless, failure.Code) {
		return nil
	}
	// Each change follows a read, so an answer that contradicts the read comes from a replica that lags.
	failure.Passing = slices.Contains([]string{notFound, conflict, throttled}, failure.Code) ||
		failure.Code == badRequest && strings.Contains(failure.Message, "does not exist")
	return failure
}

func (c *client) CanMint(ctx context.Context) (bool, error) {
	needed := []string{
		"iam.serviceAccounts.create", "iam.serviceAccounts.delete", "iam.serviceAccounts.get",
		"iam.serviceAccountKeys.create", "iam.serviceAccountKeys.delete",
		"resourcemanager.projects.getIamPolicy", "resourcemanager.projects.setIamPolicy",
	}
	answer, err := c.projects.Projects.TestIamPermissions(c.project, &projects.TestIamPermissionsRequest{Permissions: needed}).Context(ctx).Do()
	if err != nil {
		return false, explain("projects.testIamPermissions", err)
	}
	return !slices.ContainsFunc(needed, func(permission string) bool { return !slices.Contains(answer.Permissions, permission) }), nil
}
