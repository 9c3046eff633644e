package credentials_test

import (
	"fmt"
	"sync/atomic"
	"testing"

	credentialsv1 "github.com/atoll-dev/atoll/api/credentials/v1alpha1"
	"github.com/atoll-dev/atoll/internal/credentials/cloudtest"
)

func TestAThousandRequestsAtRestCallNoCloudAndWriteNothing(t *testing.T) {
	const count = 1000
	w := newWorkspace(t)
	cloud := w.onAWS("mode: Mint")
	for i := range count {
		w.request(fmt.Sprint("web-", i), allowing("s3:GetObject"))
	}
	for i := range count {
		w.awaitProvisioned(fmt.Sprint("web-", i))
	}
	w.awaitAccount(credentialsv1.AccountDegraded, "0 of 1000")
	equal(t, "writes to the cloud", len(cloudtest.Writes(cloud.TakeCalls())), 3*count)
	w.staysStill(&cloud.Server)
}

func TestACloudThatHangsDelaysNoOtherWorkspaceAndNoStatus(t *testing.T) {
	quick := newWorkspace(t)
	hanging := cloudtest.NewAWS(t)
	release := make(chan struct{})
	defer close(release)
	var held atomic.Int32
	hanging.Intercept(func(string) cloudtest.Verdict {
		held.Add(1)
		<-release
		return cloudtest.Serve
	})
	// More calls hang than a controller has workers by default.
	const workspaces, callsPerAccount = 12, 4
	var slow workspace
	quick.stop()
	for range workspaces {
		slow = quick.newWorkspace()
		slow.putSecret("root", hanging.Root())
		slow.putAccount(awsAt(hanging.URL) + "mode: Mint")
		for i := range callsPerAccount + 2 {
			slow.request(fmt.Sprint("web-", i), allowing("s3:GetObject"))
		}
	}
	quick.start()
	quick.until("the calls hang", func() bool { return held.Load() >= workspaces*callsPerAccount })

	quick.onAWS("")
	quick.request("web", allowing("s3:GetObject"))
	quick.awaitProvisioned("web")
	slow.request("second", allowing("s3:GetObject"), "secretRef: {name: web-0}")
	slow.awaitAccount(credentialsv1.AccountDegraded, "1 of 7")
	equal(t, "calls to the cloud that hangs", held.Load(), workspaces*callsPerAccount)
}
