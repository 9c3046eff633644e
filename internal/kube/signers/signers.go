// Package signers guards the certificates API with upstream's own checks: to approve, sign or attest
// for a signer takes that verb on it. The hub itself signs nothing.
package signers

import (
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/util/feature"
	"k8s.io/kubernetes/plugin/pkg/admission/certificates/approval"
	"k8s.io/kubernetes/plugin/pkg/admission/certificates/ctbattest"
	"k8s.io/kubernetes/plugin/pkg/admission/certificates/signing"
	"k8s.io/kubernetes/plugin/pkg/admission/certificates/subjectrestriction"

	"github.com/atoll-dev/atoll/internal/server/authz"
)

// NewAdmission returns the checks. One instance serves all workspaces.
func NewAdmission(authorizer *authz.Authorizer) admission.Interface {
	approve, sign, attest := approval.NewPlugin(), signing.NewPlugin(), ctbattest.NewPlugin()
	approve.SetUnconditionalAuthorizer(authorizer)
	sign.SetUnconditionalAuthorizer(authorizer)
	attest.SetUnconditionalAuthorizer(authorizer)
	attest.InspectFeatureGates(feature.DefaultFeatureGate)
	return admission.NewChainHandler(approve, sign, attest, subjectrestriction.NewPlugin())
}
