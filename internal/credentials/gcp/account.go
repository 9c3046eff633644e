package gcp

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"path"
	"strings"

	"google.golang.org/api/iam/v1"

	requestv1 "github.com/atoll-dev/atoll/api/cloudcredential/v1"
	"github.com/atoll-dev/atoll/internal/credentials/cloud"
)

// mark is the description of what an identity owns. Service accounts and roles have no labels.
func mark(identity cloud.Identity) string { return "credentials.atoll.dev/owner=" + identity.Owner }

func (c *client) email(identity cloud.Identity) string {
	domain := c.project
	if organization, project, scoped := strings.Cut(c.project, ":"); scoped {
		domain = project + "." + organization
	}
	return identity.Name + "@" + domain + ".iam.gserviceaccount.com"
}

func (c *client) accountName(identity cloud.Identity) string {
	return "projects/" + c.project + "/serviceAccounts/" + c.email(identity)
}

func (c *client) getAccount(ctx context.Context, identity cloud.Identity) (*iam.ServiceAccount, error) {
	account, err := c.iam.Projects.ServiceAccounts.Get(c.accountName(identity)).Context(ctx).Do()
	return account, explain("serviceAccounts.get", err)
}

func (c *client) Grant(ctx context.Context, changes *cloud.Changes, identity cloud.Identity) (cloud.Grant, error) {
	spec, err := cloud.ReadSpec[requestv1.GCPProviderSpec](identity.Spec)
	if err == nil && !spec.SkipServiceCheck {
		err = c.checkServices(ctx, spec)
	}
	if err != nil {
		return cloud.Grant{}, err
	}
	account, err := c.ensureAccount(ctx, changes, identity)
	if err != nil {
		return cloud.Grant{}, err
	}
	grant := cloud.Grant{Status: map[string]string{"serviceAccountID": identity.Name}}
	role := c.customRole(identity, account)
	if err := c.removeFormerRole(ctx, changes, identity, role); err != nil {
		return grant, err
	}
	if len(spec.Permissions) == 0 {
		if err := c.bind(ctx, changes, identity, spec.PredefinedRoles); err != nil {
			return grant, err
		}
		return grant, c.removeRole(ctx, changes, identity, role)
	}
	grant.Status[roleField] = path.Base(role)
	if err := c.ensureRole(ctx, changes, identity, role, spec.Permissions); err != nil {
		return grant, err
	}
	return grant, c.bind(ctx, changes, identity, append(spec.PredefinedRoles, role))
}

func (c *client) ensureAccount(ctx context.Context, changes *cloud.Changes, identity cloud.Identity) (*iam.ServiceAccount, error) {
	account, err := c.getAccount(ctx, identity)
	if err == nil && account.Description != mark(identity) {
		return nil, cloud.NotOurs("service account", c.email(identity))
	}
	if !cloud.HasCode(err, notFound) {
		return account, err
	}
	account = &iam.ServiceAccount{DisplayName: cloud.Cut(identity.Infrastructure+" "+identity.Request, 100), Description: mark(identity)}
	err = changes.Make(func() error {
		account, err = c.iam.Projects.ServiceAccounts.Create("projects/"+c.project, &iam.CreateServiceAccountRequest{AccountId: identity.Name, ServiceAccount: account}).Context(ctx).Do()
		return explain("serviceAccounts.create", err)
	}, "create service account %s", c.email(identity))
	return account, err
}

// Revoke deletes the account last, since its role is found through it. Its keys go with it.
func (c *client) Revoke(ctx context.Context, changes *cloud.Changes, identity cloud.Identity) error {
	account, err := c.getAccount(ctx, identity)
	if cloud.HasCode(err, notFound) {
		return c.removeFormerRole(ctx, changes, identity, "")
	}
	if err != nil || account.Description != mark(identity) {
		return err
	}
	if err := c.bind(ctx, changes, identity, nil); err != nil {
		return err
	}
	if err := c.removeRole(ctx, changes, identity, c.customRole(identity, account)); err != nil {
		return err
	}
	return changes.Make(func() error {
		_, err := c.iam.Projects.ServiceAccounts.Delete(c.accountName(identity)).Context(ctx).Do()
		return explain("serviceAccounts.delete", err, notFound)
	}, "delete service account %s", c.email(identity))
}

func (c *client) Keys(ctx context.Context, identity cloud.Identity) ([]cloud.ListedKey, error) {
	account, err := c.getAccount(ctx, identity)
	if err != nil {
		return nil, err
	}
	if account.Description != mark(identity) {
		return nil, cloud.NotOurs("service account", c.email(identity))
	}
	answer, err := c.iam.Projects.ServiceAccounts.Keys.List(c.accountName(identity)).KeyTypes("USER_MANAGED").Context(ctx).Do()
	if err != nil {
		return nil, explain("keys.list", err)
	}
	var keys []cloud.ListedKey
	for _, key := range answer.Keys {
		keys = append(keys, cloud.ListedKey{ID: path.Base(key.Name), Disabled: key.Disabled})
	}
	return keys, nil
}

func (c *client) CreateKey(ctx context.Context, identity cloud.Identity) (cloud.Key, error) {
	key, err := c.iam.Projects.ServiceAccounts.Keys.Create(c.accountName(identity), &iam.CreateServiceAccountKeyRequest{}).Context(ctx).Do()
	if err != nil {
		return cloud.Key{}, explain("keys.create", err)
	}
	file, err := base64.StdEncoding.DecodeString(key.PrivateKeyData)
	if err != nil {
		return cloud.Key{}, fmt.Errorf("keys.create: %w", err)
	}
	return cloud.Key{ID: path.Base(key.Name), Data: cloud.Data{fileKey: file}}, nil
}

func (c *client) DeleteKey(ctx context.Context, identity cloud.Identity, id string) error {
	_, err := c.iam.Projects.ServiceAccounts.Keys.Delete(c.accountName(identity) + "/keys/" + id).Context(ctx).Do()
	return explain("keys.delete", err, notFound)
}

func (c *client) Authenticate(_ context.Context, _ cloud.Identity, key cloud.Key) error {
	file, err := readKey(key.Data)
	if err != nil {
		return fmt.Errorf("the new key is unusable: %w", err)
	}
	_, err = tokenSource{c, file}.Token()
	if failure, ok := errors.AsType[*cloud.Error](err); ok {
		failure.Passing = failure.Code == "invalid_grant"
	}
	return err
}
