package placements

import (
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
	"github.com/atoll-dev/atoll/internal/delivery"
	"github.com/atoll-dev/atoll/internal/delivery/manifest"
	"github.com/atoll-dev/atoll/internal/fleet/override"
)

// renderer makes the wants of one object from values alone. Clusters that get the same content share it.
type renderer struct {
	maker     *manifest.Maker
	pick      pick
	content   content
	overrides []fleetv1.Override
	made      map[string]content
}

func (f *Feature) renderer(p pick, c content, overrides []fleetv1.Override) *renderer {
	if p.implied {
		// Its labels may be all that confines the placement's author.
		overrides = nil
	}
	return &renderer{maker: f.maker, pick: p, content: c, overrides: overrides, made: map[string]content{}}
}

// want returns what a cluster should hold. If replicas are divided, share is the cluster's.
func (r *renderer) want(t target, share *int32) delivery.Want {
	c := r.render(override.Cluster{Name: t.cluster, Labels: t.labels}, share)
	return delivery.Want{
		Kind: r.pick.kind, Manifest: c.manifest, Problem: c.problem,
		Since: later(t.since, r.pick.created).UTC(), Divided: share != nil, Retiring: !t.chosen,
	}
}

func (r *renderer) render(cluster override.Cluster, share *int32) content {
	if r.content.manifest == nil {
		return r.content
	}
	patches, err := override.For(r.overrides, r.content.manifest, cluster)
	switch {
	case err != nil:
		return content{problem: err.Error()}
	case len(patches) == 0 && share == nil:
		return r.content
	}
	variant := fmt.Sprintf("%#v", patches)
	if share != nil {
		variant += fmt.Sprint(*share)
	}
	c, made := r.made[variant]
	if !made {
		if c.manifest, err = r.vary(patches, share); err != nil {
			c.problem = err.Error()
		}
		r.made[variant] = c
	}
	return c
}

// vary sets the share after the patches, so that none of them can spoil the sum.
func (r *renderer) vary(patches []override.Patch, share *int32) (*manifest.Manifest, error) {
	body, err := override.Apply(r.maker, r.content.manifest, patches)
	if err != nil {
		return nil, err
	}
	if share != nil {
		if err := unstructured.SetNestedField(body, int64(*share), r.pick.replicas...); err != nil {
			return nil, fmt.Errorf("%s leave no place for /%s", overridesProblem, strings.Join(r.pick.replicas, "/"))
		}
	}
	variant, err := r.maker.Vary(r.content.manifest, body)
	if err != nil {
		// What follows is the value in Go's syntax, which may be a Secret's.
		cause, _, _ := strings.Cut(err.Error(), ", got ")
		if strings.HasSuffix(cause, "expected string") {
			cause += "; put it in quotes"
		}
		return nil, fmt.Errorf("%s do not apply: %s", overridesProblem, cause)
	}
	return variant, nil
}

// overridesProblem begins the Problem of a want whose overrides have failed.
const overridesProblem = "overrides"
