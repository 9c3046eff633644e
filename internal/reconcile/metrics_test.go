package reconcile_test

import (
	"sync"
	"testing"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/atoll-dev/atoll/internal/reconcile"
	"github.com/atoll-dev/atoll/internal/store"
)

// sample returns the value of the one counter or gauge that has a name and, if it is given, a label's value.
func sample(t *testing.T, collector prometheus.Collector, name, labelValue string) float64 {
	t.Helper()
	registry := prometheus.NewPedanticRegistry()
	registry.MustRegister(collector)
	families, err := registry.Gather()
	if err != nil {
		t.Fatal(err)
	}
	for _, family := range families {
		for _, metric := range family.GetMetric() {
			for _, label := range metric.GetLabel() {
				if family.GetName() == name && label.GetValue() == labelValue {
					return metric.GetCounter().GetValue() + metric.GetGauge().GetValue()
				}
			}
		}
	}
	t.Fatalf("there is no %s for %s", name, labelValue)
	return 0
}

func TestAPanicIsCountedAndRetriedAndStopsNoOtherKey(t *testing.T) {
	f := open(t)
	metrics := f.Metrics()
	var runs counter
	var crash sync.Once
	finished := make(chan string, 2)
	reconcile.Register(f.Runtime, reconcile.Controller[store.Key]{Name: "brittle", Workers: 1, PerLane: 1, Run: func(_ *reconcile.Pass, key store.Key) error {
		runs.add(key.Name)
		if key.Name == "bad" {
			crash.Do(func() { panic("boom") })
		}
		finished <- key.Name
		return nil
	}}, f.configMaps)
	f.put("bad", nil)
	f.put("good", nil)
	defer f.start()()

	<-finished
	<-finished
	f.rest()
	if got := runs.take(); got["bad"] != 2 || got["good"] != 1 {
		t.Errorf("the runs were %v", got)
	}
	for result, want := range map[string]float64{"panic": 1, "done": 2} {
		if got := sample(t, metrics, "atoll_controller_runs_total", result); got != want {
			t.Errorf("%v runs ended as %s, want %v", got, result, want)
		}
	}
}

func TestWaitingKeysAndRowsAreCountedAsTheyComeAndGo(t *testing.T) {
	f := open(t)
	metrics := f.Metrics()
	table := reconcile.NewTable[int, string](f.Runtime, nil)
	census := reconcile.Census(table, "rows", "Rows.", []string{"red", "blue"}, func(_ int, colour string) string { return colour })
	began, proceed := make(chan struct{}, 10), make(chan struct{})
	reconcile.Register(f.Runtime, reconcile.Controller[int]{Name: "slow", PerLane: 1, Run: func(*reconcile.Pass, int) error {
		began <- struct{}{}
		<-proceed
		return nil
	}}, table)
	for key := range 3 {
		table.Set(key, "red")
	}
	defer f.start()()

	<-began
	waiting, running := sample(t, metrics, "atoll_controller_waiting_keys", "slow"), sample(t, metrics, "atoll_controller_running_keys", "slow")
	close(proceed)
	if waiting != 2 || running != 1 {
		t.Errorf("%v keys wait and %v run, want 2 and 1", waiting, running)
	}
	table.Set(0, "blue")
	table.Delete(1)
	f.rest()
	if waiting := sample(t, metrics, "atoll_controller_waiting_keys", "slow"); waiting != 0 {
		t.Errorf("%v keys wait at rest", waiting)
	}
	if red, blue := sample(t, census, "rows", "red"), sample(t, census, "rows", "blue"); red != 1 || blue != 1 {
		t.Errorf("%v rows are red and %v blue, want 1 of each", red, blue)
	}
}
