package aws

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"

	sdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/iam"
	"github.com/aws/aws-sdk-go-v2/service/iam/types"

	"github.com/atoll-dev/atoll/internal/credentials/cloud"
)

// holder is a user or a role during one operation. IAM has a set of calls for the policies of each.
type holder struct {
	*client
	ctx        context.Context
	changes    *cloud.Changes
	identity   cloud.Identity
	inlineName string

	getInline      func(name string) (string, error)
	putInline      func(name, text string) func() error
	deleteInline   func(name string) func() error
	listAttached   func() ([]types.AttachedPolicy, error)
	attach, detach func(arn *string) func() error
}

// part is a managed policy of ours. Its name follows from its content, so a changed policy is attached
// beside the old one, and no permission that both have is ever missing.
type part struct {
	name     string
	arn      *string
	attached bool
	// current is false if someone has given it another content.
	current bool
}

// path holds the identity's managed policies, so that one is found even if it was never attached.
func (h *holder) path() string { return "/atoll/" + h.identity.Owner + "/" }

func (h *holder) partName(text string) string {
	return fmt.Sprintf("%s-%.6x", h.identity.Name, sha256.Sum256([]byte(text)))
}

// setPolicies gives the holder a layout. One that was just created is not read.
func (h *holder) setPolicies(wanted layout, created bool) error {
	var parts []part
	var inline string
	if !created {
		var err error
		if parts, err = h.readParts(wanted.managed); err != nil {
			return err
		}
		if inline, err = h.getInline(h.inlineName); except(err, noSuchEntity) != nil {
			return err
		}
	}
	stale := slices.DeleteFunc(slices.Clone(parts), func(p part) bool { return p.current })
	for _, text := range wanted.managed {
		name := h.partName(text)
		// A stale part goes first only if it has the name, or IAM has no room beside it.
		for len(stale) > 0 {
			i := slices.IndexFunc(stale, func(p part) bool { return p.name == name })
			if i < 0 && len(stale)+len(wanted.managed) <= mostAttached {
				break
			}
			i = max(i, 0)
			if err := h.removePart(stale[i]); err != nil {
				return err
			}
			stale = slices.Delete(stale, i, i+1)
		}
		if err := h.addPart(name, text, parts); err != nil {
			return err
		}
	}
	if err := h.setInline(inline, wanted.inline); err != nil {
		return err
	}
	for _, p := range stale {
		if err := h.removePart(p); err != nil {
			return err
		}
	}
	return nil
}

func (h *holder) setInline(present, wanted string) error {
	switch {
	case present == wanted, sameDocument(present, wanted):
		return nil
	case wanted == "":
		return h.changes.Make(h.deleteInline(h.inlineName), "delete inline policy %s", h.inlineName)
	default:
		return h.changes.Make(h.putInline(h.inlineName, wanted), "put inline policy %s: %s", h.inlineName, wanted)
	}
}

// clear removes the policies that we made. One that someone else attached is left, and IAM then
// refuses to delete the holder.
func (h *holder) clear() error { return h.setPolicies(layout{}, false) }

// readParts returns our managed policies, and which of them are among those wanted.
func (h *holder) readParts(wanted []string) ([]part, error) {
	pages := iam.NewListPoliciesPaginator(h.iam, &iam.ListPoliciesInput{Scope: types.PolicyScopeTypeLocal, PathPrefix: new(h.path())})
	listed, err := all(h.ctx, pages, func(page *iam.ListPoliciesOutput) []types.Policy { return page.Policies })
	if len(wanted) == 0 {
		// Root credentials that only ever store policies inline need no right to list others.
		err = except(err, accessDenied)
	}
	if err != nil || len(listed) == 0 {
		return nil, err
	}
	attached, err := h.listAttached()
	if err != nil {
		return nil, err
	}
	var parts []part
	for _, policy := range listed {
		answer, err := h.iam.GetPolicy(h.ctx, &iam.GetPolicyInput{PolicyArn: policy.Arn})
		if except(err, noSuchEntity) != nil {
			return nil, err
		}
		if err != nil || answer.Policy == nil || !hasTag(answer.Policy.Tags, ownerTag, h.identity.Owner) {
			continue
		}
		p := part{name: sdk.ToString(policy.PolicyName), arn: policy.Arn}
		p.attached = slices.ContainsFunc(attached, func(a types.AttachedPolicy) bool { return sdk.ToString(a.PolicyArn) == sdk.ToString(p.arn) })
		if i := slices.IndexFunc(wanted, func(text string) bool { return h.partName(text) == p.name }); i >= 0 {
			version, err := h.iam.GetPolicyVersion(h.ctx, &iam.GetPolicyVersionInput{PolicyArn: p.arn, VersionId: answer.Policy.DefaultVersionId})
			if err != nil {
				return nil, err
			}
			p.current = version.PolicyVersion != nil && sameDocument(sdk.ToString(version.PolicyVersion.Document), wanted[i])
		}
		parts = append(parts, p)
	}
	return parts, nil
}

func (h *holder) addPart(name, text string, present []part) error {
	var p part
	if i := slices.IndexFunc(present, func(p part) bool { return p.name == name && p.current }); i >= 0 {
		p = present[i]
	} else if err := h.changes.Make(func() error {
		answer, err := h.iam.CreatePolicy(h.ctx, &iam.CreatePolicyInput{PolicyName: &name, Path: new(h.path()), PolicyDocument: &text, Tags: tagsOf(h.identity)})
		if err != nil {
			return err
		}
		if answer.Policy == nil {
			return errEmptyAnswer
		}
		p.arn = answer.Policy.Arn
		return nil
	}, "create managed policy %s: %s", name, text); err != nil {
		return err
	}
	if p.attached {
		return nil
	}
	return h.changes.Make(h.attach(p.arn), "attach policy %s", name)
}

func (h *holder) removePart(p part) error {
	if p.attached {
		if err := h.changes.Make(h.detach(p.arn), "detach policy %s", p.name); err != nil {
			return err
		}
	}
	return h.changes.Make(func() error {
		pages := iam.NewListPolicyVersionsPaginator(h.iam, &iam.ListPolicyVersionsInput{PolicyArn: p.arn})
		versions, err := all(h.ctx, pages, func(page *iam.ListPolicyVersionsOutput) []types.PolicyVersion { return page.Versions })
		if err != nil {
			return except(err, noSuchEntity)
		}
		for _, version := range slices.DeleteFunc(versions, func(v types.PolicyVersion) bool { return v.IsDefaultVersion }) {
			if err := call(h.ctx, h.iam.DeletePolicyVersion, iam.DeletePolicyVersionInput{PolicyArn: p.arn, VersionId: version.VersionId}, noSuchEntity)(); err != nil {
				return err
			}
		}
		return call(h.ctx, h.iam.DeletePolicy, iam.DeletePolicyInput{PolicyArn: p.arn}, noSuchEntity)()
	}, "delete managed policy %s", p.name)
}
