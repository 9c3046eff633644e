package credentials

import (
	"encoding/json"
	"errors"
	"maps"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	requestv1 "github.com/atoll-dev/atoll/api/cloudcredential/v1"
	credentialsv1 "github.com/atoll-dev/atoll/api/credentials/v1alpha1"
	"github.com/atoll-dev/atoll/internal/credentials/aws"
	"github.com/atoll-dev/atoll/internal/credentials/azure"
	"github.com/atoll-dev/atoll/internal/credentials/cloud"
	"github.com/atoll-dev/atoll/internal/credentials/gcp"
)

const specSuffix = "ProviderSpec"

// platformNamed returns what a platform can do. Those that are not listed have only the mode Manual.
func platformNamed(name credentialsv1.Platform) cloud.Platform {
	switch name {
	case credentialsv1.AWS:
		return aws.Platform()
	case credentialsv1.GCP:
		return gcp.Platform()
	case credentialsv1.Azure:
		return azure.Platform()
	case credentialsv1.OpenStack:
		return passing([]string{"clouds.yaml"}, "cacert")
	case credentialsv1.Ovirt:
		return cloud.Platform{Passthrough: passOvirt}
	case credentialsv1.Kubevirt:
		return passing([]string{"kubeconfig"})
	case credentialsv1.VSphere:
		return cloud.Platform{Passthrough: passAll}
	default:
		return cloud.Platform{}
	}
}

// passing returns a platform that only hands on some keys of the root Secret.
func passing(required []string, optional ...string) cloud.Platform {
	return cloud.Platform{Passthrough: func(account cloud.Account) (cloud.Secret, error) {
		data, err := cloud.Pick(account.Root, required, optional...)
		return cloud.Secret{Data: data}, err
	}}
}

// passOvirt writes all five keys, as OpenShift does and its operators expect.
func passOvirt(account cloud.Account) (cloud.Secret, error) {
	data := cloud.Data{"ovirt_insecure": []byte("false"), "ovirt_ca_bundle": {}}
	picked, err := cloud.Pick(account.Root, []string{"ovirt_url", "ovirt_username", "ovirt_password"}, "ovirt_insecure", "ovirt_ca_bundle")
	maps.Copy(data, picked)
	return cloud.Secret{Data: data}, err
}

// passAll is for vSphere, whose keys are named after its servers.
func passAll(account cloud.Account) (cloud.Secret, error) {
	if len(account.Root) == 0 {
		return cloud.Secret{}, errors.New("it is empty")
	}
	return cloud.Secret{Data: account.Root}, nil
}

// platformOf returns the platform that a request is for, or "" if its providerSpec names none.
func platformOf(spec requestv1.CredentialsRequestSpec) credentialsv1.Platform {
	var provider metav1.TypeMeta
	if spec.ProviderSpec == nil || json.Unmarshal(spec.ProviderSpec.Raw, &provider) != nil || !strings.HasSuffix(provider.Kind, specSuffix) {
		return ""
	}
	return credentialsv1.Platform(strings.TrimSuffix(provider.Kind, specSuffix))
}

// asksOf returns what a request asks for, on a platform where that means anything.
func asksOf(spec requestv1.CredentialsRequestSpec) (cloud.Asks, error) {
	if asks := platformNamed(platformOf(spec)).Asks; asks != nil {
		return asks(spec.ProviderSpec.Raw)
	}
	return cloud.Asks{}, nil
}
