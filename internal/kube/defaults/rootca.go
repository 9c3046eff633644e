package defaults

import (
	"maps"

	corev1 "k8s.io/api/core/v1"

	"github.com/atoll-dev/atoll/internal/reconcile"
	"github.com/atoll-dev/atoll/internal/store"
)

// KeepRootCA adds the controller that puts the hub's CA back into a ConfigMap that someone has edited.
// One that nobody has edited is computed, and needs none.
func KeepRootCA(runtime *reconcile.Runtime, rootCA []byte) {
	configMaps := reconcile.NewStored[*corev1.ConfigMap](runtime, corev1.SchemeGroupVersion.WithResource("configmaps"))
	want := map[string]string{corev1.ServiceAccountRootCAKey: string(rootCA)}
	run := func(pass *reconcile.Pass, key store.Key) error {
		configMap, exists := configMaps.Get(pass, key)
		if !exists || maps.Equal(configMap.Data, want) {
			return nil
		}
		configMap = configMap.DeepCopy()
		configMap.Data = maps.Clone(want)
		_, err := configMaps.Update(pass, key.Workspace, configMap)
		return err
	}
	reconcile.Register(runtime, reconcile.Controller[store.Key]{Name: "root CA", Run: run}, configMaps.Named(RootCAName))
}
