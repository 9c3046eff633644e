// Package azure serves requests for Azure. Neither of its modes calls the cloud: the Secret follows from
// the root Secret, or from the identity that the request names.
package azure

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"

	requestv1 "github.com/atoll-dev/atoll/api/cloudcredential/v1"
	"github.com/atoll-dev/atoll/internal/credentials/cloud"
)

// Platform returns Azure.
func Platform() cloud.Platform {
	return cloud.Platform{Asks: asks, Passthrough: passthrough, ShortLived: shortLived}
}

func asks(raw json.RawMessage) (cloud.Asks, error) {
	spec, err := cloud.ReadSpec[requestv1.AzureProviderSpec](raw)
	asked := cloud.Asks{Actions: slices.Concat(spec.Permissions, spec.DataPermissions), Unknown: cloud.UnknownFields[requestv1.AzureProviderSpec](raw)}
	for _, binding := range spec.RoleBindings {
		asked.Roles = append(asked.Roles, binding.Role)
	}
	return asked, err
}

func passthrough(account cloud.Account) (cloud.Secret, error) {
	data, err := cloud.Pick(account.Root, []string{"azure_client_id", "azure_client_secret", "azure_tenant_id", "azure_subscription_id"})
	if err != nil {
		return cloud.Secret{}, err
	}
	for key, value := range data {
		data[key] = bytes.TrimSpace(value)
	}
	for key, otherwise := range map[string]string{"azure_region": account.Region, "azure_resource_prefix": account.InfrastructureName, "azure_resourcegroup": ""} {
		data[key] = []byte(cmp.Or(string(bytes.TrimSpace(account.Root[key])), otherwise))
	}
	return cloud.Secret{Data: data}, nil
}

func shortLived(identity cloud.Identity) (cloud.Secret, error) {
	spec, err := cloud.ReadSpec[requestv1.AzureProviderSpec](identity.Spec)
	if err != nil {
		return cloud.Secret{}, err
	}
	data := cloud.Data{"azure_federated_token_file": []byte(cmp.Or(identity.TokenPath, requestv1.DefaultTokenPath))}
	var missing []string
	for _, id := range []struct{ field, key, value string }{
		{"azureClientID", "azure_client_id", spec.AzureClientID},
		{"azureTenantID", "azure_tenant_id", spec.AzureTenantID},
		{"azureSubscriptionID", "azure_subscription_id", spec.AzureSubscriptionID},
		{"azureRegion", "azure_region", spec.AzureRegion},
	} {
		if data[id.key] = []byte(id.value); id.value == "" {
			missing = append(missing, id.field)
		}
	}
	if len(missing) > 0 {
		return cloud.Secret{}, cloud.IncompleteError{Fields: missing}
	}
	return cloud.Secret{Data: data}, nil
}
