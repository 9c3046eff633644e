package reconcile_test

import (
	"context"
	"errors"
	"testing"

	"github.com/atoll-dev/atoll/internal/reconcile"
)

func TestSettleWaitsForAnEarlierChangeThatIsStillBeingDerived(t *testing.T) {
	f := open(t)
	keys := reconcile.NewTable[string, struct{}](f.Runtime, nil)
	keys.Set("only", struct{}{})
	suspended := reconcile.NewTable[string, struct{}](f.Runtime, nil)
	slow := make(chan struct{})
	reconcile.Derive(f.Runtime, "policy", func(string) string { return f.workspace }, func(pass *reconcile.Pass, key string) error {
		if _, exists := f.configMaps.Get(pass, f.key("suspension")); exists {
			<-slow
			suspended.Put(pass, key, struct{}{})
		}
		return nil
	}, keys)
	settling, outcome := make(chan struct{}), make(chan error, 1)
	reconcile.Register(f.Runtime, reconcile.Controller[string]{Name: "sender", Run: func(pass *reconcile.Pass, key string) error {
		_, edited := f.configMaps.Get(pass, f.key("edit"))
		if _, stop := suspended.Get(pass, key); edited && !stop {
			close(settling)
			outcome <- pass.Settle(f.workspace)
		}
		return nil
	}}, keys)
	defer f.start()()
	f.rest()

	f.put("suspension", nil)
	f.put("edit", nil)
	<-settling
	close(slow)
	if err := <-outcome; !errors.Is(err, reconcile.ErrStale) {
		t.Errorf("Settle = %v, so the edit would be sent during the suspension", err)
	}
}

// waiter is a context that tells each time that someone begins to wait on it.
type waiter struct {
	context.Context

	waits chan struct{}
}

func (w waiter) Done() <-chan struct{} {
	w.waits <- struct{}{}
	return w.Context.Done()
}

func TestSettleWaitsForAnEarlierChangeThatALaterRunPickedUp(t *testing.T) {
	f := open(t)
	newTable := func() *reconcile.Table[string, struct{}] { return reconcile.NewTable[string, struct{}](f.Runtime, nil) }
	keys, earlier, later, scopes, plans := newTable(), newTable(), newTable(), newTable(), newTable()
	keys.Set("only", struct{}{})
	workspace := func(string) string { return f.workspace }
	scoping, planning, began := make(chan struct{}), make(chan struct{}), make(chan struct{})
	reconcile.Derive(f.Runtime, "scope", workspace, func(pass *reconcile.Pass, key string) error {
		if _, changed := earlier.Get(pass, key); changed {
			<-scoping
			scopes.Put(pass, key, struct{}{})
		}
		return nil
	}, keys)
	reconcile.Derive(f.Runtime, "plan", workspace, func(pass *reconcile.Pass, key string) error {
		if _, changed := later.Get(pass, key); changed {
			close(began)
			<-planning
		}
		if _, scoped := scopes.Get(pass, key); scoped {
			plans.Put(pass, key, struct{}{})
		}
		return nil
	}, keys)
	defer f.start()()
	f.rest()

	earlier.Set("only", struct{}{})
	ctx, outcome := waiter{t.Context(), make(chan struct{}, 8)}, make(chan error, 1)
	go func() { outcome <- f.View(ctx).Settle(f.workspace) }()
	<-ctx.waits
	later.Set("only", struct{}{})
	<-began
	close(scoping)
	select {
	case err := <-outcome:
		close(planning)
		t.Fatalf("Settle = %v while the earlier change had not reached the plans", err)
	case <-ctx.waits:
	}
	close(planning)
	err := <-outcome
	if _, planned := plans.Peek("only"); err != nil || !planned {
		t.Errorf("Settle = %v, and the plan is there: %t", err, planned)
	}
}
