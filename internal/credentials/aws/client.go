package aws

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	sdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/ratelimit"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	"github.com/aws/aws-sdk-go-v2/service/iam"
	"github.com/aws/aws-sdk-go-v2/service/iam/types"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	"github.com/aws/smithy-go"
	"github.com/aws/smithy-go/middleware"

	"github.com/atoll-dev/atoll/internal/credentials/cloud"
)

// IAM's words for a refusal.
const (
	noSuchEntity  = "NoSuchEntity"
	alreadyExists = "EntityAlreadyExists"
	accessDenied  = "AccessDenied"
	invalidInput  = "InvalidInput"
	unknownKey    = "InvalidClientTokenId"
	badSignature  = "SignatureDoesNotMatch"
)

const (
	ownerTag   = "credentials.atoll.dev/owner"
	requestTag = "credentials.atoll.dev/request"
	hubTag     = "credentials.atoll.dev/hub"
)

type client struct {
	iam    *iam.Client
	sts    *sts.Client
	region string
	// providers keeps an OIDC provider from being removed while a role is being made for it.
	providers sync.RWMutex
}

func connect(account cloud.Account) (cloud.Client, error) {
	id, secret, err := readKey(account.Root)
	if err != nil {
		return nil, err
	}
	config := sdk.Config{
		Region:      cmp.Or(account.Region, "us-east-1"),
		Credentials: fixedKey(id, secret),
		HTTPClient:  account.HTTP,
		Retryer:     newRetryer,
		APIOptions:  []func(*middleware.Stack) error{explainFailures(id, secret)},
	}
	return &client{
		iam:    iam.NewFromConfig(config, func(o *iam.Options) { o.BaseEndpoint = optional(string(account.Endpoints.IAM)) }),
		sts:    sts.NewFromConfig(config, func(o *sts.Options) { o.BaseEndpoint = optional(string(account.Endpoints.STS)) }),
		region: config.Region,
	}, nil
}

func optional(text string) *string {
	if text == "" {
		return nil
	}
	return &text
}

func fixedKey(id, secret string) sdk.CredentialsProviderFunc {
	return func(context.Context) (sdk.Credentials, error) {
		return sdk.Credentials{AccessKeyID: id, SecretAccessKey: secret}, nil
	}
}

// newRetryer rides out a moment's throttling. The controller's back-off is for anything longer.
func newRetryer() sdk.Retryer {
	return retry.NewStandard(func(o *retry.StandardOptions) {
		o.MaxBackoff, o.RateLimiter = 500*time.Millisecond, ratelimit.None
	})
}

// explainFailures puts a cloud.Error in the place of each call's failure. The SDK adds the call's name.
func explainFailures(secrets ...string) func(*middleware.Stack) error {
	return func(stack *middleware.Stack) error {
		handle := func(ctx context.Context, in middleware.InitializeInput, next middleware.InitializeHandler) (middleware.InitializeOutput, middleware.Metadata, error) {
			out, metadata, err := next.HandleInitialize(ctx, in)
			if err != nil {
				err = explain(err, secrets)
			}
			return out, metadata, err
		}
		return stack.Initialize.Add(middleware.InitializeMiddlewareFunc("ExplainFailures", handle), middleware.Before)
	}
}

func explain(err error, secrets []string) error {
	refusal, ok := errors.AsType[smithy.APIError](err)
	if !ok {
		return cloud.Unanswered("", err)
	}
	code, message := refusal.ErrorCode(), refusal.ErrorMessage()
	if code == badSignature {
		// AWS repeats the whole signed request.
		message = "the secret key is not the one for its key ID, or the hub's clock is wrong"
	}
	failure := cloud.Refusal("", code, message, secrets...)
	// Each change follows a read, so an answer that contradicts the read comes from a replica that lags.
	failure.Passing = slices.Contains([]string{"Throttling", "ConcurrentModification", "EntityTemporarilyUnmodifiable", noSuchEntity, alreadyExists}, code)
	return failure
}

// except drops a refusal with one of these codes.
func except(err error, codes ...string) error {
	if slices.ContainsFunc(codes, func(code string) bool { return cloud.HasCode(err, code) }) {
		return nil
	}
	return err
}

// call returns an SDK call as a change.
func call[In, Out any](ctx context.Context, operation func(context.Context, *In, ...func(*iam.Options)) (*Out, error), input In, harmless ...string) func() error {
	return func() error {
		_, err := operation(ctx, &input)
		return except(err, harmless...)
	}
}

type paginator[Page any] interface {
	HasMorePages() bool
	NextPage(context.Context, ...func(*iam.Options)) (Page, error)
}

// all returns the items of every page.
func all[Page, Item any](ctx context.Context, pages paginator[Page], items func(Page) []Item) ([]Item, error) {
	var list []Item
	ctx = cloud.Paged(ctx)
	for pages.HasMorePages() {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, err
		}
		list = append(list, items(page)...)
	}
	return list, nil
}

func tagsOf(identity cloud.Identity) []types.Tag {
	return []types.Tag{
		{Key: new("kubernetes.io/cluster/" + identity.Infrastructure), Value: new("owned")},
		{Key: new(ownerTag), Value: new(identity.Owner)},
		{Key: new(requestTag), Value: new(cloud.Cut(identity.Request, 256))},
	}
}

func hasTag(tags []types.Tag, key, value string) bool {
	return slices.ContainsFunc(tags, func(tag types.Tag) bool { return sdk.ToString(tag.Key) == key && sdk.ToString(tag.Value) == value })
}

// errEmptyAnswer is for an endpoint that reports success and leaves out the result.
var errEmptyAnswer = errors.New("the IAM endpoint's answer is empty")
