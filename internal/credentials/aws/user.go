package aws

import (
	"context"

	sdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/iam"
	"github.com/aws/aws-sdk-go-v2/service/iam/types"

	requestv1 "github.com/atoll-dev/atoll/api/cloudcredential/v1"
	"github.com/atoll-dev/atoll/internal/credentials/cloud"
)

func (c *client) Grant(ctx context.Context, changes *cloud.Changes, identity cloud.Identity) (cloud.Grant, error) {
	statements, err := statementsOf(identity.Spec)
	if err != nil {
		return cloud.Grant{}, err
	}
	// A policy that cannot be stored gets no user.
	if _, err := layOut(statements, userInlineSize); err != nil {
		return cloud.Grant{}, err
	}
	user, err := c.getUser(ctx, &identity.Name)
	created := cloud.HasCode(err, noSuchEntity)
	if created {
		user, err = c.createUser(ctx, changes, identity)
	}
	if err != nil {
		return cloud.Grant{}, err
	}
	if !created && !hasTag(user.Tags, ownerTag, identity.Owner) {
		return cloud.Grant{}, cloud.NotOurs("IAM user", identity.Name)
	}
	own := statement{Effect: allow, Action: []string{"iam:GetUser"}, Resource: sdk.ToString(user.Arn)}
	wanted, err := layOut(statements, userInlineSize, own)
	if err != nil {
		return cloud.Grant{}, err
	}
	holder := c.userHolder(ctx, changes, identity)
	return cloud.Grant{
		Secret: cloud.Secret{Annotations: map[string]string{requestv1.PolicyAnnotation: document(append(statements, own)...)}},
		Status: map[string]string{"user": identity.Name, "policy": holder.inlineName},
	}, holder.setPolicies(wanted, created)
}

// getUser returns a user, or the root's own if name is nil.
func (c *client) getUser(ctx context.Context, name *string) (*types.User, error) {
	answer, err := c.iam.GetUser(ctx, &iam.GetUserInput{UserName: name})
	switch {
	case err != nil:
		return nil, err
	case answer.User == nil:
		return nil, errEmptyAnswer
	}
	return answer.User, nil
}

// boundary returns the root user's permissions boundary, which all that it makes inherits.
func (c *client) boundary(ctx context.Context) (*string, error) {
	root, err := c.getUser(ctx, nil)
	if err != nil || root.PermissionsBoundary == nil {
		return nil, err
	}
	return root.PermissionsBoundary.PermissionsBoundaryArn, nil
}

// createUser tags the user in the same call, so that there is never one which is not known as ours.
func (c *client) createUser(ctx context.Context, changes *cloud.Changes, identity cloud.Identity) (*types.User, error) {
	boundary, err := c.boundary(ctx)
	if err != nil {
		return nil, err
	}
	user := &types.User{Arn: new("arn:aws:iam::<account>:user/" + identity.Name)}
	err = changes.Make(func() error {
		answer, err := c.iam.CreateUser(ctx, &iam.CreateUserInput{UserName: &identity.Name, Tags: tagsOf(identity), PermissionsBoundary: boundary})
		if err != nil {
			return err
		}
		if user = answer.User; user == nil {
			return errEmptyAnswer
		}
		return nil
	}, "create IAM user %s", identity.Name)
	return user, err
}

func (c *client) Revoke(ctx context.Context, changes *cloud.Changes, identity cloud.Identity) error {
	user, err := c.getUser(ctx, &identity.Name)
	if err != nil || !hasTag(user.Tags, ownerTag, identity.Owner) {
		return except(err, noSuchEntity)
	}
	keys, err := c.listKeys(ctx, identity)
	if err != nil {
		return err
	}
	for _, key := range keys {
		if err := changes.Make(func() error { return c.DeleteKey(ctx, identity, key.ID) }, "delete a key of %s", identity.Name); err != nil {
			return err
		}
	}
	if err := c.userHolder(ctx, changes, identity).clear(); err != nil {
		return err
	}
	return changes.Make(call(ctx, c.iam.DeleteUser, iam.DeleteUserInput{UserName: &identity.Name}, noSuchEntity), "delete IAM user %s", identity.Name)
}

func (c *client) Keys(ctx context.Context, identity cloud.Identity) ([]cloud.ListedKey, error) {
	user, err := c.getUser(ctx, &identity.Name)
	if err != nil {
		return nil, err
	}
	if !hasTag(user.Tags, ownerTag, identity.Owner) {
		return nil, cloud.NotOurs("IAM user", identity.Name)
	}
	return c.listKeys(ctx, identity)
}

func (c *client) listKeys(ctx context.Context, identity cloud.Identity) ([]cloud.ListedKey, error) {
	return all(ctx, iam.NewListAccessKeysPaginator(c.iam, &iam.ListAccessKeysInput{UserName: &identity.Name}), func(page *iam.ListAccessKeysOutput) (keys []cloud.ListedKey) {
		for _, key := range page.AccessKeyMetadata {
			keys = append(keys, cloud.ListedKey{ID: sdk.ToString(key.AccessKeyId), Disabled: key.Status == types.StatusTypeInactive})
		}
		return keys
	})
}

// CreateKey is not retried, since a call whose answer was lost may have made a key.
func (c *client) CreateKey(ctx context.Context, identity cloud.Identity) (cloud.Key, error) {
	answer, err := c.iam.CreateAccessKey(ctx, &iam.CreateAccessKeyInput{UserName: &identity.Name}, func(o *iam.Options) { o.Retryer = sdk.NopRetryer{} })
	if err != nil {
		return cloud.Key{}, err
	}
	if answer.AccessKey == nil {
		return cloud.Key{}, errEmptyAnswer
	}
	id := sdk.ToString(answer.AccessKey.AccessKeyId)
	return cloud.Key{ID: id, Data: keyData(id, sdk.ToString(answer.AccessKey.SecretAccessKey))}, nil
}

func (c *client) DeleteKey(ctx context.Context, identity cloud.Identity, id string) error {
	return call(ctx, c.iam.DeleteAccessKey, iam.DeleteAccessKeyInput{UserName: &identity.Name, AccessKeyId: &id}, noSuchEntity)()
}

func (c *client) Authenticate(ctx context.Context, identity cloud.Identity, key cloud.Key) error {
	id, secret, err := readKey(key.Data)
	if err != nil {
		return err
	}
	_, err = c.iam.GetUser(ctx, &iam.GetUserInput{UserName: &identity.Name}, func(o *iam.Options) { o.Credentials = fixedKey(id, secret) })
	if cloud.HasCode(err, unknownKey) {
		return &cloud.Error{Call: "GetUser", Code: unknownKey, Message: "AWS does not accept the new key yet", Passing: true}
	}
	// Only a caller that is known can be denied.
	return except(err, accessDenied)
}

func (c *client) userHolder(ctx context.Context, changes *cloud.Changes, identity cloud.Identity) *holder {
	user := &identity.Name
	return &holder{
		client: c, ctx: ctx, changes: changes, identity: identity, inlineName: identity.Name + "-policy",
		getInline: func(name string) (string, error) {
			answer, err := c.iam.GetUserPolicy(ctx, &iam.GetUserPolicyInput{UserName: user, PolicyName: &name})
			if err != nil {
				return "", err
			}
			return sdk.ToString(answer.PolicyDocument), nil
		},
		putInline: func(name, text string) func() error {
			return call(ctx, c.iam.PutUserPolicy, iam.PutUserPolicyInput{UserName: user, PolicyName: &name, PolicyDocument: &text})
		},
		deleteInline: func(name string) func() error {
			return call(ctx, c.iam.DeleteUserPolicy, iam.DeleteUserPolicyInput{UserName: user, PolicyName: &name}, noSuchEntity)
		},
		listAttached: func() ([]types.AttachedPolicy, error) {
			pages := iam.NewListAttachedUserPoliciesPaginator(c.iam, &iam.ListAttachedUserPoliciesInput{UserName: user})
			return all(ctx, pages, func(page *iam.ListAttachedUserPoliciesOutput) []types.AttachedPolicy { return page.AttachedPolicies })
		},
		attach: func(arn *string) func() error {
			return call(ctx, c.iam.AttachUserPolicy, iam.AttachUserPolicyInput{UserName: user, PolicyArn: arn})
		},
		detach: func(arn *string) func() error {
			return call(ctx, c.iam.DetachUserPolicy, iam.DetachUserPolicyInput{UserName: user, PolicyArn: arn}, noSuchEntity)
		},
	}
}
