package reconcile_test

import (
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
