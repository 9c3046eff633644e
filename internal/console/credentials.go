package console

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	requestv1 "github.com/atoll-dev/atoll/api/cloudcredential/v1"
	credentialsv1 "github.com/atoll-dev/atoll/api/credentials/v1alpha1"
	"github.com/atoll-dev/atoll/internal/credentials/report"
	"github.com/atoll-dev/atoll/internal/view"
)

type identityRow struct {
	report.Identity
	Href, Trouble string
	Badge         badge
}

type accountRow struct {
	credentialsv1.CloudAccount
	Href, Note string
	Badge      badge
}

type credentialList struct {
	Search              search
	Total, Failing      int
	Identities          []identityRow
	Accounts            []accountRow
	Pager, AccountPager pager
	AccountsProblem     string
}

func credentialsPage(v *visit) (any, error) {
	v.title = "Credentials"
	identities, err := ask[report.List](v, v.api, call{path: route(report.ListPath)})
	if err != nil {
		return nil, err
	}
	accounts, err := list[credentialsv1.CloudAccount](v, v.api, credentialsv1.AccountResource)
	page := credentialList{Search: v.search("q"), Total: len(identities.Identities), AccountsProblem: problem(err)}
	for _, i := range identities.Identities {
		row := identityRowOf(v.at, i)
		if row.Badge.Tone >= unhealthy {
			page.Failing++
		}
		if page.Search.finds(i.Namespace+"/"+i.Request, i.Cluster, i.Account, string(i.Mode), row.Badge.Text) {
			page.Identities = append(page.Identities, row)
		}
	}
	for _, account := range accounts {
		page.Accounts = append(page.Accounts, accountRowOf(v.at, account))
	}
	slices.SortStableFunc(page.Identities, func(a, b identityRow) int { return cmp.Compare(b.Badge.Tone, a.Badge.Tone) })
	slices.SortStableFunc(page.Accounts, func(a, b accountRow) int { return cmp.Compare(b.Badge.Tone, a.Badge.Tone) })
	page.Identities, page.Pager = paged(v, "page", "credential", linesPerPage, page.Identities)
	page.Accounts, page.AccountPager = paged(v, "accounts", "account", exportsPerPage, page.Accounts)
	return page, nil
}

func identityRowOf(at place, i report.Identity) identityRow {
	t := map[report.State]tone{report.Provisioned: ready, report.Supplied: ready, report.Pending: waiting, report.Revoking: waiting, report.Failed: trouble}[i.State]
	if i.Upkeep != "" {
		t = max(t, unhealthy)
	} else if i.Rotating {
		t = max(t, waiting)
	}
	return identityRow{i, at.object(requestv1.RequestResource, i.Namespace, i.Request), view.IdentityTrouble(i), badge{t, view.IdentityState(i)}}
}

func accountRowOf(at place, account credentialsv1.CloudAccount) accountRow {
	row := accountRow{CloudAccount: account, Href: at.object(credentialsv1.AccountResource, "", account.Name), Badge: badge{ready, "Ready"}}
	usable := meta.FindStatusCondition(account.Status.Conditions, credentialsv1.AccountReady)
	switch degraded := meta.FindStatusCondition(account.Status.Conditions, credentialsv1.AccountDegraded); {
	case usable == nil || usable.ObservedGeneration != account.Generation:
		row.Badge = badge{waiting, view.Pending}
	case usable.Reason == credentialsv1.ReasonProbing:
		row.Badge = badge{waiting, usable.Reason}
	case usable.Status != metav1.ConditionTrue:
		row.Badge, row.Note = badge{trouble, usable.Reason}, usable.Message
	case degraded != nil && degraded.Status == metav1.ConditionTrue:
		row.Badge, row.Note = badge{unhealthy, degraded.Type}, degraded.Message
	}
	return row
}
