package proxy

import (
	"context"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"
	"k8s.io/apiserver/pkg/authentication/user"
	authenticationv1client "k8s.io/client-go/kubernetes/typed/authentication/v1"
	"k8s.io/client-go/rest"

	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
	"github.com/atoll-dev/atoll/internal/member"
	"github.com/atoll-dev/atoll/internal/server/authn"
)

const (
	accountsInMemory = 1024
	// accountFor is how long the hub trusts what a member said of its account. The member can change that unseen.
	accountFor = 30 * time.Second
)

// account is who a workspace is on a member: its identity under a grant, or else the account that joined. A member
// takes an extra only as part of an impersonation, so the latter impersonates itself. An account has no name if the
// member would refuse the extra.
type account authenticationv1.UserInfo

// callerOf returns who authenticated, since a workspace's admin can impersonate anyone there.
func callerOf(ctx context.Context) string { return authn.Caller(ctx).GetName() }

// present replaces all that a request says about who sends it.
func (a account) present(header http.Header, caller string) {
	for name := range header {
		if name == "Authorization" || name == "Cookie" || strings.HasPrefix(name, "Impersonate-") || strings.HasPrefix(name, "X-Remote-") {
			delete(header, name)
		}
	}
	caller = url.PathEscape(caller)
	if a.Username == "" {
		header.Set("User-Agent", header.Get("User-Agent")+" atoll-caller/"+caller)
		return
	}
	header.Set(authenticationv1.ImpersonateUserExtraHeaderPrefix+url.PathEscape(fleetv1.CallerExtra), caller)
	header.Set(authenticationv1.ImpersonateUserHeader, a.Username)
	header[authenticationv1.ImpersonateGroupHeader] = a.Groups
}

func (p *Proxy) accountOn(ctx context.Context, connection *member.Connection) (account, error) {
	if known, ok := p.accounts.Get(connection); ok {
		return known.(account), nil
	}
	found, err := findAccount(ctx, connection.Config())
	switch {
	case apierrors.IsUnauthorized(err):
		return account{}, errRejected
	case apierrors.IsForbidden(err), apierrors.IsNotFound(err):
		// Without the extra, the account has the same rights.
		found = account{}
	case err != nil:
		return account{}, err
	}
	p.accounts.Add(connection, found, accountFor)
	return found, nil
}

// findAccount asks a member who the hub is there, and then asks again while impersonating that.
func findAccount(ctx context.Context, config *rest.Config) (account, error) {
	self, err := whoAmI(ctx, config)
	if err != nil {
		return account{}, err
	}
	// The member adds these groups by itself, and to name them would take a further right.
	self.Groups = slices.DeleteFunc(self.Groups, func(group string) bool {
		return group == user.AllAuthenticated || strings.HasPrefix(group, serviceaccount.AllServiceAccountsGroup)
	})
	config.Impersonate = rest.ImpersonationConfig{UserName: self.Username, Groups: self.Groups, Extra: map[string][]string{fleetv1.CallerExtra: {authn.HubUser}}}
	_, err = whoAmI(ctx, config)
	return account(self), err
}

func whoAmI(ctx context.Context, config *rest.Config) (authenticationv1.UserInfo, error) {
	client, err := authenticationv1client.NewForConfig(config)
	if err != nil {
		return authenticationv1.UserInfo{}, err
	}
	review, err := client.SelfSubjectReviews().Create(ctx, &authenticationv1.SelfSubjectReview{}, metav1.CreateOptions{})
	if err != nil {
		return authenticationv1.UserInfo{}, err
	}
	return review.Status.UserInfo, nil
}
