package schedule

import (
	"fmt"
	"reflect"
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"pgregory.net/rapid"
)

func anyDivision(t *rapid.T) Division {
	d := Division{Workload: rapid.StringN(0, 4, -1).Draw(t, "workload"), Replicas: rapid.Int32Range(0, 60).Draw(t, "replicas"), Afresh: rapid.Bool().Draw(t, "afresh")}
	bound := rapid.OneOf(rapid.Just[int32](Unlimited), rapid.Int32Range(0, 20))
	for i := range rapid.IntRange(1, 7).Draw(t, "clusters") {
		target := Target{
			Name: fmt.Sprint("c", i), Weight: rapid.Int32Range(0, 6).Draw(t, "weight"), Max: bound.Draw(t, "max"), Room: bound.Draw(t, "room"),
			Current: rapid.Int32Range(0, 15).Draw(t, "current"),
		}
		target.Min = rapid.Int32Range(0, min(4, target.Max)).Draw(t, "min")
		d.Targets = append(d.Targets, target)
	}
	return d
}

// after returns the division as it stands once its shares have been acted on.
func after(d Division) Division {
	shares := d.Shares()
	d.Targets = slices.Clone(d.Targets)
	for i := range d.Targets {
		d.Targets[i].Current = shares[i]
	}
	return d
}

func even(replicas int32, weights ...int32) Division {
	d := Division{Replicas: replicas, Afresh: true}
	for i, weight := range weights {
		d.Targets = append(d.Targets, Target{Name: fmt.Sprint("c", i), Weight: weight, Max: Unlimited, Room: Unlimited})
	}
	return d
}

func TestTheSumIsExactAndBoundsHold(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		d := anyDivision(t)
		var sum, most, room, least int64
		for _, target := range d.Targets {
			most, room, least = most+int64(target.Max), room+int64(min(target.Max, target.Room)), least+int64(min(target.Min, target.Room))
		}
		for i, share := range d.Shares() {
			target := d.Targets[i]
			sum += int64(share)
			if share < 0 || share > target.Max || share > target.Room && room >= int64(d.Replicas) || share < min(target.Min, target.Room) && least <= int64(d.Replicas) {
				t.Fatalf("%+v gets %d", target, share)
			}
		}
		if sum != min(int64(d.Replicas), most) {
			t.Fatalf("the shares add up to %d", sum)
		}
	})
}

func TestTheResultDependsOnNoOrderAndIsAtRest(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		d := anyDivision(t)
		settled := after(d)
		d.Targets = rapid.Permutation(d.Targets).Draw(t, "order")
		for _, target := range after(d).Targets {
			if !slices.Contains(settled.Targets, target) {
				t.Fatalf("in another order, %+v is not in %+v", target, settled.Targets)
			}
		}
		for _, settled.Afresh = range []bool{d.Afresh, false} {
			if again := after(settled); !reflect.DeepEqual(again, settled) {
				t.Fatalf("%+v moves on to %+v", settled, again)
			}
		}
	})
}

func TestScalingUpTakesFromNoClusterAndScalingDownGivesToNone(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		d := after(anyDivision(t))
		change := rapid.Int32Range(-d.Replicas, 30).Draw(t, "change")
		d.Replicas += change
		for i, share := range d.Shares() {
			if (share-d.Targets[i].Current)*change < 0 {
				t.Fatalf("a change of %d takes %+v to %d", change, d.Targets[i], share)
			}
		}
	})
}

// isWebster reports whether no replica has a better claim on another cluster than on its own.
func isWebster(targets []Target, shares []int32) bool {
	for i, from := range targets {
		for j, to := range targets {
			if shares[i] > 0 && (2*shares[i]-1)*to.Weight > (2*shares[j]+1)*from.Weight {
				return false
			}
		}
	}
	return true
}

func TestOfAllDivisionsByWebstersMethodTheNearestIsTaken(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		d := even(rapid.Int32Range(0, 12).Draw(t, "replicas"), rapid.SliceOfN(rapid.Int32Range(1, 5), 3, 3).Draw(t, "weights")...)
		for i := range d.Targets {
			d.Targets[i].Current = rapid.Int32Range(0, 8).Draw(t, "current")
		}
		started := func(shares []int32) (sum int32) {
			for i, share := range shares {
				sum += max(0, share-d.Targets[i].Current)
			}
			return sum
		}
		got := d.Shares()
		if !isWebster(d.Targets, got) {
			t.Fatalf("%v is not by Webster's method", got)
		}
		for a := range d.Replicas + 1 {
			for b := range d.Replicas - a + 1 {
				if other := []int32{a, b, d.Replicas - a - b}; isWebster(d.Targets, other) && started(other) < started(got) {
					t.Fatalf("%v moves fewer than %v", other, got)
				}
			}
		}
	})
}

func TestLosingAClusterMovesOnlyItsReplicas(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		d := after(anyDivision(t))
		d.Targets = d.Targets[1:]
		for i, share := range d.Shares() {
			if share < d.Targets[i].Current {
				t.Fatalf("%+v falls to %d", d.Targets[i], share)
			}
		}
	})
}

func TestSingleReplicasSpreadOverClusters(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		d, prefix, counts := even(1, 1, 1, 1, 1), rapid.String().Draw(t, "prefix"), make([]int, 4)
		for i := range 400 {
			d.Workload = fmt.Sprint(prefix, i)
			counts[slices.Index(d.Shares(), 1)]++
		}
		if slices.Min(counts) < 40 {
			t.Fatalf("400 single replicas lie as %v", counts)
		}
	})
}

func TestTheLargestNumbersAreDividedExactly(t *testing.T) {
	if got := even(Unlimited, 1_000_000, 1, 999_999).Shares(); int64(got[0])+int64(got[1])+int64(got[2]) != Unlimited || got[1] != 1074 {
		t.Errorf("got %v", got)
	}
}

func TestAChoiceIsSpreadAndStays(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		c := Choice{Subject: rapid.String().Draw(t, "subject"), Count: rapid.IntRange(1, 6).Draw(t, "count")}
		for i, group := range rapid.SliceOfN(rapid.SampledFrom([]string{"eu", "us", "ap"}), 1, 9).Draw(t, "groups") {
			c.Candidates = append(c.Candidates, Candidate{Name: fmt.Sprint("c", i), Group: group})
		}
		chosen, sizes := c.Chosen(), map[string]int{}
		for i, candidate := range c.Candidates {
			if c.Candidates[i].Current = slices.Contains(chosen, candidate.Name); c.Candidates[i].Current {
				sizes[candidate.Group]++
			}
		}
		for _, passed := range c.Candidates {
			for group, size := range sizes {
				if !passed.Current && size > sizes[passed.Group]+1 {
					t.Fatalf("%s has %d, and %+v was passed over", group, size, passed)
				}
			}
		}
		c.Candidates = append(c.Candidates, Candidate{Name: "new", Group: "new"})
		if again := c.Chosen(); len(chosen) != min(c.Count, len(c.Candidates)-1) || len(chosen) == c.Count && !slices.Equal(again, chosen) {
			t.Fatalf("%v became %v", chosen, again)
		}
	})
}

func TestAFailedClusterIsReplacedOnlyByOneThatAnswers(t *testing.T) {
	c := Choice{Count: 1, Candidates: []Candidate{{Name: "old", Current: true, Failed: true}, {Name: "new", Unreachable: true}}}
	if got := c.Chosen(); got[0] != "old" {
		t.Errorf("got %v", got)
	}
	c.Candidates[1].Unreachable = false
	if got := c.Chosen(); got[0] != "new" {
		t.Errorf("got %v", got)
	}
}

func TestFailover(t *testing.T) {
	now := time.Unix(1e9, 0)
	up := func(name string) Member { return Member{Name: name, Reachable: true} }
	down := func(name string, minutes time.Duration) Member {
		return Member{Name: name, Lost: now.Add(-minutes * time.Minute)}
	}
	tests := map[string]struct {
		before  Outage
		members []Member
		want    Outage
		again   time.Duration
	}{
		"waits its time":                  {Outage{}, []Member{up("a"), down("b", 3)}, Outage{}, 2 * time.Minute},
		"gives up on one of two":          {Outage{}, []Member{up("a"), down("b", 5)}, Outage{Failed: []string{"b"}}, 0},
		"stands still when most vanish":   {Outage{}, []Member{up("a"), down("b", 9), down("c", 8)}, Outage{Standstill: true}, 0},
		"but not for losses far apart":    {Outage{}, []Member{up("a"), down("b", 90), down("c", 8)}, Outage{Failed: []string{"b", "c"}}, 0},
		"starts its clocks anew after it": {Outage{Standstill: true}, []Member{up("a"), up("b"), down("c", 60)}, Outage{Resumed: now}, 5 * time.Minute},
		"decides nothing after a restart": {Outage{Failed: []string{"a"}}, []Member{{Name: "a"}, {Name: "b"}, down("c", 60), up("d")}, Outage{Failed: []string{"a"}}, 0},
		"forgets one that returns":        {Outage{Failed: []string{"b"}}, []Member{up("a"), up("b")}, Outage{}, 0},
	}
	for name, test := range tests {
		got, again := test.before.Next(test.members, 5*time.Minute, now)
		if !reflect.DeepEqual(got, test.want) || again.IsZero() != (test.again == 0) || test.again != 0 && again.Sub(now) != test.again {
			t.Errorf("%s: got %+v, again at %v", name, got, again)
		}
	}
}

func podOf(node string) *corev1.Pod {
	requests := corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("1")}
	return &corev1.Pod{Spec: corev1.PodSpec{NodeName: node, Containers: []corev1.Container{{Resources: corev1.ResourceRequirements{Requests: requests}}}}}
}

func TestCapacityIsCountedNodeByNode(t *testing.T) {
	var nodes []*corev1.Node
	for _, name := range []string{"busy", "free", "cordoned", "tainted"} {
		allocatable := corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("2500m")}
		nodes = append(nodes, &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name}, Status: corev1.NodeStatus{Allocatable: allocatable}})
	}
	nodes[2].Spec.Unschedulable, nodes[3].Spec.Taints = true, []corev1.Taint{{Key: "gpu", Effect: corev1.TaintEffectNoSchedule}}
	if got := Fits(podOf(""), nodes, []*corev1.Pod{podOf("busy")}); got != 3 {
		t.Errorf("%d pods fit, want 3", got)
	}
	if got := Fits(podOf(""), nil, nil); got != Unlimited {
		t.Errorf("without nodes, %d pods fit", got)
	}
}

func TestAPodIsStuckOnlyAfterItsTime(t *testing.T) {
	now := time.Unix(1e9, 0)
	pods := []*corev1.Pod{podOf("node"), podOf(""), podOf("")}
	for i, age := range []time.Duration{10 * time.Second, time.Hour} {
		pods[i+1].Status.Conditions = []corev1.PodCondition{{
			Type: corev1.PodScheduled, Status: corev1.ConditionFalse, Reason: corev1.PodReasonUnschedulable, LastTransitionTime: metav1.NewTime(now.Add(-age)),
		}}
	}
	if got := Count(pods, labels.Everything(), time.Minute, now); got != (Census{Bound: 1, Stuck: 1, Waiting: 1, Next: now.Add(50 * time.Second)}) {
		t.Errorf("got %+v", got)
	}
}
