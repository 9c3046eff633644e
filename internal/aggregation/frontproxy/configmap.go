package frontproxy

import (
	"encoding/json"
	"maps"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/klog/v2"

	"github.com/atoll-dev/atoll/internal/reconcile"
	"github.com/atoll-dev/atoll/internal/store"
)

// The headers in which the hub tells a server who is calling.
const (
	HeaderPrefix      = "X-Remote-"
	UserHeader        = HeaderPrefix + "User"
	UIDHeader         = HeaderPrefix + "Uid"
	GroupHeader       = HeaderPrefix + "Group"
	ExtraHeaderPrefix = HeaderPrefix + "Extra-"
)

// configMapName is where, in kube-system, a server built on k8s.io/apiserver learns whom to trust.
const configMapName = "extension-apiserver-authentication"

// Default returns that ConfigMap, as every workspace starts with it.
func (a *Authorities) Default() store.Default {
	return store.Default{
		Resource: store.Resource{Name: "configmaps"},
		Object: &corev1.ConfigMap{
			TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "ConfigMap"},
			ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceSystem, Name: configMapName},
		},
		Fill: func(workspace string, object store.Typed) { object.(*corev1.ConfigMap).Data = a.settings(workspace) },
	}
}

func (a *Authorities) settings(workspace string) map[string]string {
	ca, err := a.of(workspace)
	if err != nil {
		klog.ErrorS(err, "A workspace's extension API servers cannot be told whom to trust", "workspace", workspace)
		return nil
	}
	list := func(only string) string {
		text, _ := json.Marshal([]string{only})
		return string(text)
	}
	return map[string]string{
		"client-ca-file":                     string(a.clientCA),
		"requestheader-client-ca-file":       ca.pem,
		"requestheader-allowed-names":        list(ClientName),
		"requestheader-username-headers":     list(UserHeader),
		"requestheader-uid-headers":          list(UIDHeader),
		"requestheader-group-headers":        list(GroupHeader),
		"requestheader-extra-headers-prefix": list(ExtraHeaderPrefix),
	}
}

// KeepConfigMap adds the controller that puts the hub's entries back into a ConfigMap that someone has edited.
func (a *Authorities) KeepConfigMap(runtime *reconcile.Runtime) {
	configMaps := reconcile.NewStored[*corev1.ConfigMap](runtime, corev1.SchemeGroupVersion.WithResource("configmaps"))
	run := func(pass *reconcile.Pass, key store.Key) error {
		configMap, exists := configMaps.Get(pass, key)
		if !exists || key.Namespace != metav1.NamespaceSystem {
			return nil
		}
		kept := map[string]string{}
		maps.Copy(kept, configMap.Data)
		maps.Copy(kept, a.settings(key.Workspace))
		configMap = configMap.DeepCopy()
		configMap.Data = kept
		_, err := configMaps.Update(pass, key.Workspace, configMap)
		return err
	}
	reconcile.Register(runtime, reconcile.Controller[store.Key]{Name: "front-proxy settings", Run: run}, configMaps.Named(configMapName))
}
