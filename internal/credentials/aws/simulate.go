package aws

import (
	"context"
	"fmt"
	"slices"
	"strings"

	sdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/arn"
	"github.com/aws/aws-sdk-go-v2/service/iam"
	"github.com/aws/aws-sdk-go-v2/service/iam/types"

	"github.com/atoll-dev/atoll/internal/credentials/cloud"
)

func (c *client) CanMint(ctx context.Context) (bool, error) {
	denied, err := c.simulate(ctx, []statement{{Effect: allow, Resource: "*", Action: []string{
		"iam:CreateUser", "iam:DeleteUser", "iam:GetUser", "iam:TagUser",
		"iam:PutUserPolicy", "iam:GetUserPolicy", "iam:DeleteUserPolicy",
		"iam:CreateAccessKey", "iam:DeleteAccessKey", "iam:ListAccessKeys",
	}}})
	return len(denied) == 0, err
}

func (c *client) Lacks(ctx context.Context, identity cloud.Identity) ([]string, error) {
	statements, err := statementsOf(identity.Spec)
	if err != nil {
		return nil, err
	}
	return c.simulate(ctx, statements)
}

// caller returns the ARN of the root credentials.
func (c *client) caller(ctx context.Context) (arn.ARN, error) {
	answer, err := c.sts.GetCallerIdentity(ctx, nil)
	if err != nil {
		return arn.ARN{}, err
	}
	caller, err := arn.Parse(sdk.ToString(answer.Arn))
	if err != nil {
		return caller, fmt.Errorf("GetCallerIdentity: %w", err)
	}
	return caller, nil
}

// simulate returns the actions of Allow statements that the root credentials are denied, sorted.
func (c *client) simulate(ctx context.Context, statements []statement) ([]string, error) {
	caller, err := c.caller(ctx)
	// An account's root user may do anything, and cannot be simulated.
	if err != nil || caller.Resource == "root" {
		return nil, err
	}
	var denied []string
	for _, s := range statements {
		if s.Effect != allow {
			continue
		}
		results, err := c.evaluate(ctx, caller, s)
		if cloud.IsPassing(err) {
			return nil, err
		}
		if err != nil {
			return nil, fmt.Errorf("%w: %w", cloud.ErrNoSimulation, err)
		}
		for _, result := range results {
			if isDenied(result, s) {
				denied = append(denied, sdk.ToString(result.EvalActionName))
			}
		}
	}
	slices.Sort(denied)
	return slices.Compact(denied), nil
}

// evaluate simulates one statement. IAM refuses to simulate some actions together, and does not document
// which, so those of a call that it refuses are tried in halves.
func (c *client) evaluate(ctx context.Context, caller arn.ARN, s statement) ([]types.EvaluationResult, error) {
	input := &iam.SimulatePrincipalPolicyInput{
		PolicySourceArn: new(caller.String()),
		ActionNames:     s.Action,
		ContextEntries:  []types.ContextEntry{{ContextKeyName: new("aws:RequestedRegion"), ContextKeyType: types.ContextKeyTypeEnumString, ContextKeyValues: []string{c.region}}},
	}
	if s.Resource != "*" {
		input.ResourceArns = []string{s.Resource}
	}
	results, err := all(ctx, iam.NewSimulatePrincipalPolicyPaginator(c.iam, input), func(page *iam.SimulatePrincipalPolicyOutput) []types.EvaluationResult {
		return page.EvaluationResults
	})
	if !cloud.HasCode(err, invalidInput) || len(s.Action) == 1 {
		return results, err
	}
	for s.Action = range slices.Chunk(s.Action, (len(s.Action)+1)/2) {
		half, err := c.evaluate(ctx, caller, s)
		if err != nil {
			return nil, err
		}
		results = append(results, half...)
	}
	return results, nil
}

// isDenied leaves out the denials that the simulator is known to get wrong: those of an organization's
// policies, and those for want of a value that the statement's own condition is about.
func isDenied(result types.EvaluationResult, s statement) bool {
	if result.EvalDecision == types.PolicyEvaluationDecisionTypeAllowed {
		return false
	}
	if detail := result.OrganizationsDecisionDetail; detail != nil && !detail.AllowedByOrganizations {
		return false
	}
	for _, keys := range s.Condition {
		for key := range keys {
			if slices.ContainsFunc(result.MissingContextValues, func(missing string) bool { return strings.EqualFold(missing, key) }) {
				return false
			}
		}
	}
	return true
}
