package credentials

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/atoll-dev/atoll/internal/credentials/report"
	"github.com/atoll-dev/atoll/internal/delivery"
	"github.com/atoll-dev/atoll/internal/delivery/manifest"
	"github.com/atoll-dev/atoll/internal/member"
	"github.com/atoll-dev/atoll/internal/reconcile"
	"github.com/atoll-dev/atoll/internal/store"
)

var (
	secretKind    = member.Kind{GroupVersionKind: corev1.SchemeGroupVersion.WithKind("Secret"), Resource: "secrets"}
	namespaceKind = member.Kind{GroupVersionKind: corev1.SchemeGroupVersion.WithKind("Namespace"), Resource: "namespaces"}
)

func (s slot) copy() delivery.Copy {
	return delivery.Copy{
		Cluster: store.Key{Workspace: s.workspace(), Name: s.cluster},
		Object:  delivery.ObjectID{GroupKind: schema.GroupKind{Kind: "Secret"}, Namespace: s.secret.Namespace, Name: s.secret.Name},
	}
}

// deriveWants asks for a seat's Secret on its member, under each Placement that selects it there. So those
// Placements' policies apply, and they are not Delivered until it is.
func (f *Feature) deriveWants(pass *reconcile.Pass, at seat) error {
	p, planned := f.plans.Get(pass, at)
	if !planned || p.deleting {
		return nil
	}
	put := func(c delivery.Copy, want delivery.Want) {
		want.Since = p.age.created
		for _, source := range p.sources {
			f.delivery.PutWant(pass, delivery.WantKey{Copy: c, Source: source, Via: "credentials/" + at.request.Local()}, want)
		}
	}
	sent := map[slot]*record{}
	// A Secret that the request no longer names stays until the one that it names has arrived.
	for _, r := range f.records.byRequest.List(pass, at.request) {
		if r.Cluster == at.cluster {
			if chosen := f.published(pass, r.slot(at.workspace())); chosen != nil && chosen.Name == r.Name {
				sent[r.slot(at.workspace())] = r
			}
		}
	}
	for place, r := range sent {
		want := f.want(pass, at.workspace(), secretKind, r.secret())
		want.Version = r.version()
		put(place.copy(), want)
		// The Placement itself sends the request's namespace.
		if namespace, ok := f.namespaces.Get(pass, store.Key{Workspace: at.workspace(), Name: place.secret.Namespace}); ok && namespace.Name != at.request.Namespace {
			put(delivery.Copy{Cluster: place.copy().Cluster, Object: delivery.NamespaceID(namespace.Name)}, f.want(pass, at.workspace(), namespaceKind, namespace))
		}
	}
	if sent[p.slot] != nil || p.account == "" || p.outbid || p.taken {
		return nil
	}
	// A want without content tells the Placement why it waits. It would also hold a Secret that is withdrawn.
	if s, _ := f.standings.Get(pass, at); s.state != report.Supplied && !s.withdrawn {
		want := delivery.Want{Kind: secretKind, Waiting: "waits for credentialsrequest " + at.request.Local()}
		if s.state == report.Failed {
			want = delivery.Want{Kind: secretKind, Problem: "credentialsrequest " + at.request.Local() + ": " + s.trouble.message}
		}
		put(p.slot.copy(), want)
	}
	return nil
}

// want returns the want of an object's copy.
func (f *Feature) want(pass *reconcile.Pass, workspace string, kind member.Kind, object runtime.Object) delivery.Want {
	var origin string
	if system, ok := f.namespaces.Get(pass, store.Key{Workspace: workspace, Name: metav1.NamespaceSystem}); ok {
		origin = string(system.UID)
	}
	var made *manifest.Manifest
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(object)
	if err == nil {
		source := &unstructured.Unstructured{Object: content}
		source.SetGroupVersionKind(kind.GroupVersionKind)
		made, err = f.maker.Make(source, f.delivery.Owner(workspace), origin)
	}
	if err != nil {
		return delivery.Want{Kind: kind, Problem: err.Error()}
	}
	return delivery.Want{Kind: kind, Manifest: made}
}
