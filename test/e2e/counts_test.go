package e2e

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	corev1apply "k8s.io/client-go/applyconfigurations/core/v1"
	"k8s.io/client-go/gentype"

	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
	"github.com/atoll-dev/atoll/internal/cli/client"
	"github.com/atoll-dev/atoll/internal/cli/status"
	"github.com/atoll-dev/atoll/test/rig"
	"github.com/atoll-dev/atoll/test/standin"
)

// counted is a hub of its own, whose root workspace has joined stand-ins, so that all its work is the test's.
type counted struct {
	*rig.Hub
	t       *testing.T
	ctx     context.Context
	root    *client.Workspace
	members standin.Members
	copies  int
}

// work is counts since the hub started.
type work struct {
	standin.Counts
	storeWrites, senderRuns, wantRuns, runs int
}

func (c counted) work() work {
	metrics, err := c.Metrics(c.ctx)
	must(c.t, err)
	list, err := c.root.Kube.CoreV1().Namespaces().List(c.ctx, metav1.ListOptions{Limit: 1})
	must(c.t, err)
	revision, err := strconv.Atoi(list.ResourceVersion)
	must(c.t, err)
	const runs = "atoll_controller_runs_total"
	return work{c.members.Counts(), revision, int(metrics.Sum(runs, "controller=sender")), int(metrics.Sum(runs, "controller=placement wants")), int(metrics.Sum(runs))}
}

func (c counted) workOf(change func()) work {
	before := c.work()
	change()
	after := c.work()
	return work{
		after.Minus(before.Counts), after.storeWrites - before.storeWrites,
		after.senderRuns - before.senderRuns, after.wantRuns - before.wantRuns, after.runs - before.runs,
	}
}

func (c counted) write(name, value string) {
	configMap := corev1apply.ConfigMap(name, metav1.NamespaceDefault).WithData(map[string]string{"key": value})
	_, err := c.root.Kube.CoreV1().ConfigMaps(metav1.NamespaceDefault).Apply(c.ctx, configMap, metav1.ApplyOptions{FieldManager: "test"})
	must(c.t, err)
}

// setEndpoint changes that of the first member's Cluster.
func (c counted) setEndpoint(endpoint string) {
	patch := fmt.Appendf(nil, `{"spec": {"connection": {"endpoint": %q}}}`, endpoint)
	_, err := client.Typed[fleetv1.Cluster, fleetv1.ClusterList](c.root, fleetv1.ClusterResource, "").Patch(c.ctx, standin.Name(0), types.MergePatchType, patch, metav1.PatchOptions{})
	must(c.t, err)
}

func (c counted) placements() *gentype.ClientWithList[*fleetv1.Placement, *fleetv1.PlacementList] {
	return client.Typed[fleetv1.Placement, fleetv1.PlacementList](c.root, fleetv1.PlacementResource, metav1.NamespaceDefault)
}

// awaitRest waits until all copies are delivered, and no controller has work.
func (c counted) awaitRest() {
	c.t.Helper()
	must(c.t, wait.PollUntilContextCancel(c.ctx, 50*time.Millisecond, true, func(ctx context.Context) (bool, error) {
		metrics, err := c.Metrics(ctx)
		busy := metrics.Sum("atoll_controller_waiting_keys") + metrics.Sum("atoll_controller_running_keys")
		return metrics.Sum("atoll_copies", "state=Delivered") == float64(c.copies) && busy == 0, err
	}))
}

func (c counted) awaitStatus(is func(fleetv1.PlacementStatus) bool) {
	c.t.Helper()
	var last fleetv1.PlacementStatus
	if err := wait.PollUntilContextCancel(c.ctx, 50*time.Millisecond, true, func(ctx context.Context) (bool, error) {
		placement, err := c.placements().Get(ctx, "all", metav1.GetOptions{})
		if err == nil {
			last = placement.Status
		}
		return err == nil && is(last), err
	}); err != nil {
		c.t.Fatalf("%v; the status is %+v", err, last)
	}
}

func isDelivered(status fleetv1.PlacementStatus) bool {
	return meta.IsStatusConditionTrue(status.Conditions, fleetv1.PlacementDelivered)
}

func TestDeliveryCostsWorkOnlyForTheCopiesThatChange(t *testing.T) {
	t.Parallel()
	const members, objects = 10, 150
	// Each member gets the namespace too.
	const copies = members * (objects + 1)
	ctx, cancel := context.WithTimeout(t.Context(), 5*time.Minute)
	defer cancel()
	fleet := standin.Start(members)
	defer fleet.Close()
	c := counted{Hub: ownHub(t, rig.HubOptions{Flags: []string{rig.AllowLoopback}}), t: t, ctx: ctx, members: fleet.Members, copies: copies}
	config, err := rig.Config(c.Kubeconfig)
	must(t, err)
	c.root, err = client.Connect(ctx, config)
	must(t, err)
	must(t, fleet.Join(ctx, c.root))
	for i := range objects {
		c.write(fmt.Sprint("c-", i), "first")
	}

	bulk := c.workOf(func() {
		_, err := c.placements().Create(ctx, &fleetv1.Placement{ObjectMeta: metav1.ObjectMeta{Name: "all"}}, metav1.CreateOptions{})
		must(t, err)
		c.awaitStatus(isDelivered)
		c.awaitRest()
	})
	// A member's watches are those of its namespaces, twice, its ConfigMaps and its warnings, and for a while one of names.
	if bulk.Writes != copies || bulk.Watches > 5*members || bulk.Reads > 5*members || bulk.storeWrites > copies/20 || bulk.senderRuns > 8*copies {
		t.Errorf("delivering %d copies took %+v", copies, bulk)
	}

	edit := c.workOf(func() {
		applied := c.members.Counts().Applied
		c.write("c-0", "second")
		must(t, c.members.AwaitApplied(ctx, applied+members))
		c.awaitRest()
	})
	if edit.Counts != (standin.Counts{Writes: members, Applied: members}) || edit.wantRuns == 0 || edit.senderRuns > 4*members || edit.runs >= objects {
		t.Errorf("an edit of one object on %d members took %+v", members, edit)
	}

	outage := c.workOf(func() {
		c.setEndpoint(fleet.Endpoint(members))
		c.awaitStatus(func(status fleetv1.PlacementStatus) bool {
			return status.Conditions[0].Reason == fleetv1.ReasonUnreachable
		})
		c.setEndpoint(fleet.Endpoint(0))
		c.awaitStatus(isDelivered)
		c.awaitRest()
	})
	if outage.Writes != 0 || outage.wantRuns != 0 || outage.senderRuns > 8*objects {
		t.Errorf("the outage of a member with %d copies took %+v", objects, outage)
	}

	hanging, others := c.members[:2], c.members[2:]
	resumes := []func(){hanging[0].Hang(true), hanging[1].Hang(true)}
	applied := others.Counts().Applied
	for i := range objects {
		c.write(fmt.Sprint("c-", i), "third")
	}
	must(t, others.AwaitApplied(ctx, applied+len(others)*objects))
	// The stored status only counts the second member's waiting copies. A live view looks at each, and must agree.
	c.awaitStatus(func(stored fleetv1.PlacementStatus) bool {
		live, err := status.Read(ctx, c.root, status.Scope{Namespace: metav1.NamespaceDefault})
		must(t, err)
		waiting := fmt.Sprintf("and %d more", len(hanging)*objects-5)
		return equality.Semantic.DeepEqual(stored, live.Placements[0].Object.Status) &&
			strings.Contains(stored.Conditions[0].Message, waiting) && stored.Clusters[1].Delivered == 0 && stored.Clusters[2].Delivered == objects
	})
	for _, resume := range resumes {
		resume()
	}
	c.awaitStatus(isDelivered)
	c.awaitRest()

	before := c.members.Counts()
	must(t, c.Stop())
	must(t, c.Start(ctx))
	c.awaitRest()
	if restart := c.members.Counts().Minus(before); restart.Writes != 0 || restart.Reads > 5*members || c.work().senderRuns > 8*copies {
		t.Errorf("a restart with %d copies took %+v, and %d runs of the sender", copies, restart, c.work().senderRuns)
	}
}
