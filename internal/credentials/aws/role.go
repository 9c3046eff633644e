package aws

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	sdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/arn"
	"github.com/aws/aws-sdk-go-v2/service/iam"
	"github.com/aws/aws-sdk-go-v2/service/iam/types"

	requestv1 "github.com/atoll-dev/atoll/api/cloudcredential/v1"
	"github.com/atoll-dev/atoll/internal/credentials/cloud"
)

const trustSize = 2048

// audiences are those that a pod's token may be issued for.
var audiences = []string{"openshift", "sts.amazonaws.com"}

type trustStatement struct {
	Effect    string
	Principal map[string]string
	Action    string
	Condition map[string]map[string][]string
}

func (c *client) Federate(ctx context.Context, changes *cloud.Changes, identity cloud.Identity, issuer string) (cloud.Grant, error) {
	statements, err := statementsOf(identity.Spec)
	if err != nil {
		return cloud.Grant{}, err
	}
	wanted, err := layOut(statements, roleInlineSize)
	if err != nil {
		return cloud.Grant{}, err
	}
	provider, err := c.providerARN(ctx, issuer)
	if err != nil {
		return cloud.Grant{}, err
	}
	trust, err := trustPolicy(identity, provider, issuer)
	if err != nil {
		return cloud.Grant{}, err
	}
	c.providers.RLock()
	defer c.providers.RUnlock()
	if err := c.ensureProvider(ctx, changes, identity, provider.String(), issuer); err != nil {
		return cloud.Grant{}, err
	}
	created, err := c.ensureRole(ctx, changes, identity, trust)
	if err != nil {
		return cloud.Grant{}, err
	}
	if err := c.roleHolder(ctx, changes, identity).setPolicies(wanted, created); err != nil {
		return cloud.Grant{}, err
	}
	role := provider
	role.Resource = "role/" + identity.Name
	secret, err := roleSecret(role.String(), cmp.Or(identity.TokenPath, requestv1.DefaultTokenPath))
	return cloud.Grant{Secret: secret}, err
}

func (c *client) providerARN(ctx context.Context, issuer string) (arn.ARN, error) {
	caller, err := c.caller(ctx)
	return arn.ARN{Partition: caller.Partition, Service: "iam", AccountID: caller.AccountID, Resource: "oidc-provider/" + strings.TrimPrefix(issuer, "https://")}, err
}

func trustPolicy(identity cloud.Identity, provider arn.ARN, issuer string) (string, error) {
	if len(identity.ServiceAccounts) == 0 {
		return "", errors.New("spec.serviceAccountNames is empty, so nobody could assume a role; name the accounts, or give stsIAMRoleARN")
	}
	var subjects []string
	for _, account := range identity.ServiceAccounts {
		subjects = append(subjects, "system:serviceaccount:"+identity.Namespace+":"+account)
	}
	trust := document(trustStatement{
		Effect:    allow,
		Principal: map[string]string{"Federated": provider.String()},
		Action:    "sts:AssumeRoleWithWebIdentity",
		Condition: map[string]map[string][]string{"StringEquals": {strings.TrimPrefix(issuer, "https://") + ":sub": subjects}},
	})
	if len(trust) > trustSize {
		return "", fmt.Errorf("spec.serviceAccountNames makes a trust policy of %d characters, and IAM allows %d", len(trust), trustSize)
	}
	return trust, nil
}

// ensureProvider uses a provider that someone else made as it is. IAM finds the thumbprint itself.
func (c *client) ensureProvider(ctx context.Context, changes *cloud.Changes, identity cloud.Identity, provider, issuer string) error {
	answer, err := c.iam.GetOpenIDConnectProvider(ctx, &iam.GetOpenIDConnectProviderInput{OpenIDConnectProviderArn: &provider})
	switch {
	case cloud.HasCode(err, noSuchEntity):
		input := iam.CreateOpenIDConnectProviderInput{Url: &issuer, ClientIDList: audiences, Tags: []types.Tag{{Key: new(hubTag), Value: &identity.Hub}}}
		return changes.Make(call(ctx, c.iam.CreateOpenIDConnectProvider, input, alreadyExists), "create OIDC provider for %s", issuer)
	case err != nil:
		return err
	case !slices.ContainsFunc(answer.ClientIDList, func(id string) bool { return slices.Contains(audiences, id) }):
		return fmt.Errorf("the OIDC provider for %s accepts neither of the audiences %s; add one to it", issuer, strings.Join(audiences, " and "))
	}
	return nil
}

func (c *client) ensureRole(ctx context.Context, changes *cloud.Changes, identity cloud.Identity, trust string) (created bool, err error) {
	answer, err := c.iam.GetRole(ctx, &iam.GetRoleInput{RoleName: &identity.Name})
	switch {
	case cloud.HasCode(err, noSuchEntity):
		input := iam.CreateRoleInput{RoleName: &identity.Name, AssumeRolePolicyDocument: &trust, Tags: tagsOf(identity)}
		if input.PermissionsBoundary, err = c.boundary(ctx); err != nil {
			return false, err
		}
		return true, changes.Make(call(ctx, c.iam.CreateRole, input), "create IAM role %s, trusting: %s", identity.Name, trust)
	case err != nil:
		return false, err
	case answer.Role == nil || !hasTag(answer.Role.Tags, ownerTag, identity.Owner):
		return false, cloud.NotOurs("IAM role", identity.Name)
	case sameDocument(sdk.ToString(answer.Role.AssumeRolePolicyDocument), trust):
		return false, nil
	}
	input := iam.UpdateAssumeRolePolicyInput{RoleName: &identity.Name, PolicyDocument: &trust}
	return false, changes.Make(call(ctx, c.iam.UpdateAssumeRolePolicy, input), "have IAM role %s trust: %s", identity.Name, trust)
}

func (c *client) RemoveRole(ctx context.Context, changes *cloud.Changes, identity cloud.Identity) error {
	answer, err := c.iam.GetRole(ctx, &iam.GetRoleInput{RoleName: &identity.Name})
	if err != nil || answer.Role == nil || !hasTag(answer.Role.Tags, ownerTag, identity.Owner) {
		return except(err, noSuchEntity)
	}
	if err := c.roleHolder(ctx, changes, identity).clear(); err != nil {
		return err
	}
	return changes.Make(call(ctx, c.iam.DeleteRole, iam.DeleteRoleInput{RoleName: &identity.Name}, noSuchEntity), "delete IAM role %s", identity.Name)
}

func (c *client) Distrust(ctx context.Context, changes *cloud.Changes, identity cloud.Identity, issuer string) error {
	provider, err := c.providerARN(ctx, issuer)
	if err != nil {
		return err
	}
	name := provider.String()
	c.providers.Lock()
	defer c.providers.Unlock()
	answer, err := c.iam.GetOpenIDConnectProvider(ctx, &iam.GetOpenIDConnectProviderInput{OpenIDConnectProviderArn: &name})
	if err != nil || !hasTag(answer.Tags, hubTag, identity.Hub) {
		return except(err, noSuchEntity)
	}
	roles, err := all(ctx, iam.NewListRolesPaginator(c.iam, &iam.ListRolesInput{MaxItems: new(int32(1000))}), func(page *iam.ListRolesOutput) []types.Role { return page.Roles })
	if err != nil || slices.ContainsFunc(roles, func(role types.Role) bool {
		trust, err := url.PathUnescape(sdk.ToString(role.AssumeRolePolicyDocument))
		return sdk.ToString(role.RoleName) != identity.Name && (err != nil || strings.Contains(trust, `"`+name+`"`))
	}) {
		return err
	}
	input := iam.DeleteOpenIDConnectProviderInput{OpenIDConnectProviderArn: &name}
	return changes.Make(call(ctx, c.iam.DeleteOpenIDConnectProvider, input, noSuchEntity), "delete OIDC provider for %s", issuer)
}

func (c *client) roleHolder(ctx context.Context, changes *cloud.Changes, identity cloud.Identity) *holder {
	role := &identity.Name
	return &holder{
		client: c, ctx: ctx, changes: changes, identity: identity, inlineName: identity.Name,
		getInline: func(name string) (string, error) {
			answer, err := c.iam.GetRolePolicy(ctx, &iam.GetRolePolicyInput{RoleName: role, PolicyName: &name})
			if err != nil {
				return "", err
			}
			return sdk.ToString(answer.PolicyDocument), nil
		},
		putInline: func(name, text string) func() error {
			return call(ctx, c.iam.PutRolePolicy, iam.PutRolePolicyInput{RoleName: role, PolicyName: &name, PolicyDocument: &text})
		},
		deleteInline: func(name string) func() error {
			return call(ctx, c.iam.DeleteRolePolicy, iam.DeleteRolePolicyInput{RoleName: role, PolicyName: &name}, noSuchEntity)
		},
		listAttached: func() ([]types.AttachedPolicy, error) {
			pages := iam.NewListAttachedRolePoliciesPaginator(c.iam, &iam.ListAttachedRolePoliciesInput{RoleName: role})
			return all(ctx, pages, func(page *iam.ListAttachedRolePoliciesOutput) []types.AttachedPolicy { return page.AttachedPolicies })
		},
		attach: func(arn *string) func() error {
			return call(ctx, c.iam.AttachRolePolicy, iam.AttachRolePolicyInput{RoleName: role, PolicyArn: arn})
		},
		detach: func(arn *string) func() error {
			return call(ctx, c.iam.DetachRolePolicy, iam.DetachRolePolicyInput{RoleName: role, PolicyArn: arn}, noSuchEntity)
		},
	}
}
