// Package gcp serves requests for Google Cloud: service accounts with roles and keys, the root key, or
// workload identity federation.
//
// Of a key file it reads only a service account's address, private key and token URL. The SDK never sees
// the file, so no other kind of credential can have it read a file, run a program or dial on its own.
package gcp

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"k8s.io/client-go/util/keyutil"

	requestv1 "github.com/atoll-dev/atoll/api/cloudcredential/v1"
	"github.com/atoll-dev/atoll/internal/credentials/cloud"
)

const fileKey = "service_account.json"

var (
	audienceForm = regexp.MustCompile(`^//iam\.googleapis\.com/projects/\d+/locations/global/workloadIdentityPools/[^/\s]+/providers/[^/\s]+$`)
	emailForm    = regexp.MustCompile(`^[\w.+-]+@[\w.-]+$`)
	projectForm  = regexp.MustCompile(`^([a-z0-9.-]+:)?[a-z0-9-]+$`)
	roleForm     = regexp.MustCompile(`^((projects|organizations)/[\w.:-]+/)?roles/[\w.-]+$`)
	notInAName   = regexp.MustCompile(`[^a-z0-9-]`)
)

// Platform returns Google Cloud.
func Platform() cloud.Platform {
	return cloud.Platform{Asks: asks, Passthrough: passthrough, ShortLived: shortLived, Name: name, Connect: connect}
}

func asks(raw json.RawMessage) (cloud.Asks, error) {
	spec, err := cloud.ReadSpec[requestv1.GCPProviderSpec](raw)
	for _, role := range spec.PredefinedRoles {
		if !roleForm.MatchString(role) {
			return cloud.Asks{}, fmt.Errorf("spec.providerSpec.predefinedRoles: %q is not a role, such as roles/dns.admin", role)
		}
	}
	return cloud.Asks{Actions: spec.Permissions, Roles: spec.PredefinedRoles, Unknown: cloud.UnknownFields[requestv1.GCPProviderSpec](raw)}, err
}

// name keeps to the form of a service account's ID: a letter, then at most 29 letters, digits and hyphens.
func name(infrastructure, request, suffix string) string {
	if infrastructure[0] <= '9' {
		infrastructure = "a" + infrastructure
	}
	joined := cloud.Cut(infrastructure, 12) + "-" + cloud.Cut(request, 16-len(suffix)) + "-" + suffix
	return notInAName.ReplaceAllString(strings.ToLower(joined), "-")
}

type keyFile struct {
	Type         string `json:"type"`
	Project      string `json:"project_id"`
	Email        string `json:"client_email"`
	PrivateKey   string `json:"private_key"`
	PrivateKeyID string `json:"private_key_id"`
	TokenURL     string `json:"token_uri"`
}

func readKey(data cloud.Data) (keyFile, error) {
	var key keyFile
	if _, err := cloud.Pick(data, []string{fileKey}); err != nil {
		return key, err
	}
	switch {
	case json.Unmarshal(data[fileKey], &key) != nil:
		return key, errors.New("its " + fileKey + " is not a key file in JSON")
	case key.Type != "service_account":
		return key, errors.New("its " + fileKey + ` must have the type "service_account"; other types name files, programs or addresses, which the hub does not use`)
	}
	return key, nil
}

// check returns why the hub cannot act with a key.
func (k keyFile) check() error {
	if !projectForm.MatchString(k.Project) || k.Email == "" {
		return errors.New("its " + fileKey + " has no valid project_id, or no client_email")
	}
	if _, err := keyutil.ParsePrivateKeyPEM([]byte(k.PrivateKey)); err != nil {
		return errors.New("its " + fileKey + " has no private_key in PEM")
	}
	return nil
}

func passthrough(account cloud.Account) (cloud.Secret, error) {
	_, err := readKey(account.Root)
	return cloud.Secret{Data: cloud.Data{fileKey: account.Root[fileKey]}}, err
}

func shortLived(identity cloud.Identity) (cloud.Secret, error) {
	spec, err := cloud.ReadSpec[requestv1.GCPProviderSpec](identity.Spec)
	var missing []string
	if spec.ServiceAccountEmail == "" {
		missing = append(missing, "serviceAccountEmail")
	}
	if spec.Audience == "" {
		missing = append(missing, "audience")
	}
	switch {
	case err != nil:
		return cloud.Secret{}, err
	case len(missing) > 0:
		return cloud.Secret{}, cloud.IncompleteError{Fields: missing}
	case !emailForm.MatchString(spec.ServiceAccountEmail):
		return cloud.Secret{}, fmt.Errorf("serviceAccountEmail %q is not an address", spec.ServiceAccountEmail)
	case !audienceForm.MatchString(spec.Audience):
		return cloud.Secret{}, fmt.Errorf("audience %q does not have the form //iam.googleapis.com/projects/NUMBER/locations/global/workloadIdentityPools/POOL/providers/ID", spec.Audience)
	}
	file, err := json.MarshalIndent(map[string]any{
		"type":                              "external_account",
		"audience":                          spec.Audience,
		"subject_token_type":                "urn:ietf:params:oauth:token-type:jwt",
		"token_url":                         "https://sts.googleapis.com/v1/token",
		"service_account_impersonation_url": "https://iamcredentials.googleapis.com/v1/projects/-/serviceAccounts/" + spec.ServiceAccountEmail + ":generateAccessToken",
		"credential_source": map[string]any{
			"file":   cmp.Or(identity.TokenPath, requestv1.DefaultTokenPath),
			"format": map[string]string{"type": "text"},
		},
	}, "", "  ")
	return cloud.Secret{Data: cloud.Data{fileKey: file}}, err
}
