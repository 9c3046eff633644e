package simulator

import (
	"context"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	coordinationapply "k8s.io/client-go/applyconfigurations/coordination/v1"
	metaapply "k8s.io/client-go/applyconfigurations/meta/v1"
)

// A cluster's node controller takes a Node for dead once its Lease is older than 40 or 50 seconds.
const (
	heartbeatInterval = 10 * time.Second
	leaseSeconds      = 40
)

func simulated() labels.Selector { return labels.SelectorFromSet(labels.Set{Label: "true"}) }

// register makes the Nodes, or takes up those of an earlier run.
func (s *simulator) register(ctx context.Context) error {
	nodes := s.api.CoreV1().Nodes()
	for i := range s.Nodes {
		wanted := s.node(fmt.Sprintf("simulated-%d", i+1))
		_, err := nodes.Create(ctx, wanted, metav1.CreateOptions{})
		if apierrors.IsAlreadyExists(err) {
			err = s.takeUp(ctx, wanted)
		}
		if err != nil {
			return fmt.Errorf("making node %s: %w", wanted.Name, err)
		}
	}
	return nil
}

func (s *simulator) takeUp(ctx context.Context, wanted *corev1.Node) error {
	node, err := s.api.CoreV1().Nodes().Get(ctx, wanted.Name, metav1.GetOptions{})
	if err != nil {
		return err
	}
	if node.Labels[Label] != "true" {
		return errors.New("a Node of that name exists, and is not simulated")
	}
	node.Status, node.ResourceVersion = wanted.Status, ""
	_, err = s.api.CoreV1().Nodes().UpdateStatus(ctx, node, metav1.UpdateOptions{})
	return err
}

func (s *simulator) node(name string) *corev1.Node {
	room := corev1.ResourceList{
		corev1.ResourceCPU: orDefault(s.CPU, "32"), corev1.ResourceMemory: orDefault(s.Memory, "128Gi"), corev1.ResourcePods: resource.MustParse("110"),
	}
	return &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{
			Label: "true", "node-role.kubernetes.io/simulated": "", corev1.LabelHostname: name, corev1.LabelOSStable: "linux",
		}},
		Status: corev1.NodeStatus{
			Capacity: room, Allocatable: room,
			NodeInfo: corev1.NodeSystemInfo{KubeletVersion: "simulated", OSImage: "simulated", ContainerRuntimeVersion: "simulated", OperatingSystem: "linux"},
			Conditions: []corev1.NodeCondition{{
				Type: corev1.NodeReady, Status: corev1.ConditionTrue, Reason: "Simulated", Message: "this node is simulated, and runs nothing",
				LastHeartbeatTime: metav1.Now(), LastTransitionTime: metav1.Now(),
			}},
		},
	}
}

func orDefault(quantity resource.Quantity, fallback string) resource.Quantity {
	if quantity.IsZero() {
		return resource.MustParse(fallback)
	}
	return quantity
}

// heartbeat renews each Node's Lease, as a kubelet does.
func (s *simulator) heartbeat(ctx context.Context) error {
	nodes, err := s.nodes.List(simulated())
	for _, node := range nodes {
		lease := coordinationapply.Lease(node.Name, corev1.NamespaceNodeLease).
			WithOwnerReferences(metaapply.OwnerReference().WithAPIVersion("v1").WithKind("Node").WithName(node.Name).WithUID(node.UID)).
			WithSpec(coordinationapply.LeaseSpec().WithHolderIdentity(node.Name).WithLeaseDurationSeconds(leaseSeconds).WithRenewTime(metav1.NowMicro()))
		_, failure := s.api.CoordinationV1().Leases(corev1.NamespaceNodeLease).Apply(ctx, lease, metav1.ApplyOptions{FieldManager: "atoll-simulator", Force: true})
		err = errors.Join(err, failure)
	}
	return err
}
