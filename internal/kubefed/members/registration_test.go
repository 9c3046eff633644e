package members

import (
	"net"
	"strings"
	"testing"

	"github.com/atoll-dev/atoll/internal/kubefed/kinds"
)

func TestTheEndpointForTheHubsNetworkIsChosen(t *testing.T) {
	endpoints := []kinds.ServerEndpoint{{ClientCIDR: "192.0.2.0/24", ServerAddress: "first"}, {ClientCIDR: "198.51.100.0/24", ServerAddress: "second"}}
	for own, want := range map[string]string{"198.51.100.7": "second", "192.0.2.7": "first", "203.0.113.7": "first"} {
		if got := addressFor([]net.Addr{&net.IPNet{IP: net.ParseIP(own)}}, endpoints); got != want {
			t.Errorf("a hub at %s takes the %s, want the %s", own, got, want)
		}
	}
}

func TestOnlyATokenThatAKubeconfigHoldsItselfIsUsed(t *testing.T) {
	with := func(user string) []byte {
		return []byte("current-context: c\ncontexts: [{name: c, context: {cluster: c, user: u}}]\nclusters: [{name: c, cluster: {certificate-authority-data: Y2E=}}]\nusers: [{name: u, user: {" + user + "}}]")
	}
	if token, ca, err := credentialIn(with("token: secret")); token != "secret" || string(ca) != "ca" || err != nil {
		t.Errorf("got %q, %q, %v", token, ca, err)
	}
	if _, _, err := credentialIn(with("tokenFile: token.txt")); err == nil || !strings.Contains(err.Error(), "no bearer token") {
		t.Errorf("a token in a file gives %v", err)
	}
}
