package propagation

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/atoll-dev/atoll/internal/delivery"
	"github.com/atoll-dev/atoll/internal/delivery/stamp"
	"github.com/atoll-dev/atoll/internal/kubefed/federated"
	"github.com/atoll-dev/atoll/internal/member"
	"github.com/atoll-dev/atoll/internal/reconcile"
	"github.com/atoll-dev/atoll/internal/store"
)

// overridesProblem begins the Problem of a want whose template is sound.
const overridesProblem = "its overrides do not apply: "

func (in intent) object() delivery.ObjectID {
	return delivery.ObjectID{GroupKind: in.Type.Target.GroupKind(), Namespace: in.Namespace, Name: in.Name}
}

func (in intent) kind() member.Kind {
	return member.Kind{GroupVersionKind: in.Type.Target.GroupVersionKind, Resource: in.Type.Target.Plural}
}

func (in intent) wantKey(workspace, cluster string) delivery.WantKey {
	key := delivery.WantKey{Copy: delivery.Copy{Cluster: clusterKey(workspace, cluster), Object: in.object()}, Source: sourceOf(workspace, in.Type).UID}
	if in.Type.OfNamespaces() && (in.Type.Legacy() || in.IsBare(cluster)) {
		// It has no content of its own, and so gives way to any other want of the namespace.
		key.Via = "existence"
	}
	return key
}

func (p *Propagation) deriveWants(pass *reconcile.Pass, at reconcile.Address) error {
	in, exists := p.intents.Get(pass, at)
	system, known := p.namespaces.Get(pass, store.Key{Workspace: at.Workspace, Name: metav1.NamespaceSystem})
	if !exists || !known {
		return nil
	}
	made := map[string]delivery.Want{}
	// render makes the content of a cluster, or of all that have no overrides if the name is empty, once.
	render := func(cluster string, share *int64) delivery.Want {
		variant := cluster
		if share != nil {
			variant += fmt.Sprint(" ", *share)
		}
		if _, has := made[variant]; !has {
			made[variant] = p.want(in, cluster, share, at.Workspace, string(system.UID))
		}
		return made[variant]
	}
	byVia := map[string]map[string]delivery.Want{}
	put := func(cluster string, want delivery.Want) {
		via := in.wantKey(at.Workspace, cluster).Via
		if byVia[via] == nil {
			byVia[via] = map[string]delivery.Want{}
		}
		byVia[via][cluster] = want
	}
	for _, cluster := range in.selected {
		var share *int64
		if replicas, divided := in.shares[cluster]; divided {
			share = &replicas
		}
		var want delivery.Want
		if !in.Overridden(cluster) {
			want = render("", share)
		} else if want = render(cluster, share); want.Problem != "" && render("", share).Problem == "" && !strings.HasPrefix(want.Problem, overridesProblem) {
			want.Problem = overridesProblem + want.Problem
		}
		put(cluster, want)
	}
	for _, cluster := range in.held {
		hold := delivery.Want{Kind: in.kind(), Since: in.created, Retiring: true, Waiting: cmp.Or(in.message, "stays as it is until the cluster can be given a share")}
		put(cluster, hold)
	}
	for via, wants := range byVia {
		p.delivery.PutWants(pass, sourceOf(at.Workspace, in.Type), in.object(), via, wants)
	}
	return nil
}

func (p *Propagation) want(in intent, cluster string, share *int64, workspace, origin string) delivery.Want {
	want := delivery.Want{Kind: in.kind(), Since: in.created, Divided: share != nil}
	object, err := in.Render(cluster, share)
	if err == nil {
		// A Job is run once for each federated object.
		object.SetUID(in.uid)
		object.SetLabels(labels.Merge(object.GetLabels(), labels.Set{stamp.FederatedLabel: "true"}))
		if in.definition != "" {
			object.SetAnnotations(labels.Merge(object.GetAnnotations(), labels.Set{delivery.DefinitionAnnotation: string(in.definition)}))
		}
		want.Kind.GroupVersionKind = object.GroupVersionKind()
		want.Manifest, err = p.maker().MakeUnstored(object, p.delivery.Owner(workspace), origin)
	}
	if err != nil {
		want.Problem = strings.ReplaceAll(err.Error(), "\n", "; ")
	}
	if errors.As(err, &federated.OverrideError{}) {
		want.Problem = overridesProblem + want.Problem
	}
	return want
}
