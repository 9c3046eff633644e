// Package aws serves requests for AWS: IAM users with access keys, the root key after a simulation, or
// roles that service accounts assume through STS.
//
// Its SDK clients are built from options alone. The SDK's config package, which reads files, the
// environment and the metadata service, is not linked.
package aws

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"

	requestv1 "github.com/atoll-dev/atoll/api/cloudcredential/v1"
	"github.com/atoll-dev/atoll/internal/credentials/cloud"
)

const (
	keyIDKey     = "aws_access_key_id"
	secretKeyKey = "aws_secret_access_key"
	// fileKey holds a shared credentials file.
	fileKey = "credentials"

	// podTokenPath is the default for a role that the request names, as it is in OpenShift's controller.
	podTokenPath = "/var/run/secrets/kubernetes.io/serviceaccount/token"
)

// What goes in a credentials file must stay one value there.
var (
	oneWord = regexp.MustCompile(`^[[:graph:]]+$`)
	roleARN = regexp.MustCompile(`^arn:[[:graph:]]+$`)
)

// Platform returns AWS.
func Platform() cloud.Platform {
	return cloud.Platform{Asks: asks, Passthrough: passthrough, ShortLived: shortLived, Name: name, Connect: connect}
}

func asks(raw json.RawMessage) (cloud.Asks, error) {
	statements, err := statementsOf(raw)
	asked := cloud.Asks{Unknown: cloud.UnknownFields[requestv1.AWSProviderSpec](raw)}
	for _, s := range statements {
		if s.Effect == allow {
			asked.Actions = append(asked.Actions, s.Action...)
		}
	}
	return asked, err
}

// name keeps to the 64 characters of a user's or a role's name.
func name(infrastructure, request, suffix string) string {
	return cloud.Cut(infrastructure, 20) + "-" + cloud.Cut(request, 42-len(suffix)) + "-" + suffix
}

func passthrough(account cloud.Account) (cloud.Secret, error) {
	id, secret, err := readKey(account.Root)
	return cloud.Secret{Data: keyData(id, secret), Annotations: map[string]string{requestv1.PolicyAnnotation: ""}}, err
}

func readKey(data cloud.Data) (id, secret string, err error) {
	keys := []string{keyIDKey, secretKeyKey}
	if _, err := cloud.Pick(data, keys); err != nil {
		return "", "", err
	}
	for i, key := range keys {
		if keys[i] = strings.TrimSpace(string(data[key])); !oneWord.MatchString(keys[i]) {
			return "", "", fmt.Errorf("its %s has a space, a line break or a character that is not ASCII in it", key)
		}
	}
	return keys[0], keys[1], nil
}

func keyData(id, secret string) cloud.Data {
	return cloud.Data{
		keyIDKey:     []byte(id),
		secretKeyKey: []byte(secret),
		fileKey:      fmt.Appendf(nil, "[default]\n%s = %s\n%s = %s", keyIDKey, id, secretKeyKey, secret),
	}
}

func shortLived(identity cloud.Identity) (cloud.Secret, error) {
	spec, err := cloud.ReadSpec[requestv1.AWSProviderSpec](identity.Spec)
	switch {
	case err != nil:
		return cloud.Secret{}, err
	case spec.STSIAMRoleARN == "":
		return cloud.Secret{}, cloud.IncompleteError{Fields: []string{"stsIAMRoleARN"}}
	}
	return roleSecret(spec.STSIAMRoleARN, cmp.Or(identity.TokenPath, podTokenPath))
}

func roleSecret(arn, tokenPath string) (cloud.Secret, error) {
	if !roleARN.MatchString(arn) {
		return cloud.Secret{}, fmt.Errorf("stsIAMRoleARN %q is not an ARN, such as arn:aws:iam::123456789012:role/web", arn)
	}
	file := fmt.Appendf(nil, "[default]\nsts_regional_endpoints = regional\nrole_arn = %s\nweb_identity_token_file = %s", arn, tokenPath)
	return cloud.Secret{Data: cloud.Data{fileKey: file}}, nil
}
