package typeconfigs

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/atoll-dev/atoll/internal/kubefed/federated"
	"github.com/atoll-dev/atoll/internal/kubefed/kinds"
	"github.com/atoll-dev/atoll/internal/reconcile"
	"github.com/atoll-dev/atoll/internal/server/catalog"
)

// verdict is what has become of one config. It has no reason if the config decides.
type verdict struct {
	kinds.Type

	reason, message string
	// unchecked is set if the workspace does not know the target, which members may have all the same.
	unchecked bool
}

// The reasons for which a config does not decide.
const (
	wrongTarget  = "WrongTarget"
	invalidNames = "InvalidFederatedType"
	namesTaken   = "NameConflict"
	superseded   = kinds.Superseded
)

// resolve returns a workspace's types, and a verdict on each of its configs, which are given oldest first.
func (t *Types) resolve(configs []config, served []catalog.Kind) ([]Type, map[reconcile.Address]verdict) {
	var resolved []Type
	for _, d := range t.defaults {
		resolved = append(resolved, Type{Type: d})
	}
	verdicts, deciding := map[reconcile.Address]verdict{}, map[int]reconcile.Address{}
	for _, c := range configs {
		v := t.judge(c.Type, served)
		i := slices.IndexFunc(resolved, func(other Type) bool { return overlap(other.Type, c.Type) })
		switch {
		case v.reason == invalidNames:
		case i < 0 && slices.ContainsFunc(c.Parts(), func(kind kinds.Resource) bool { return isDefined(t.fixed, kind) }):
			v.reason, v.message = namesTaken, "one of the kinds that it names is KubeFed's own"
		case i < 0 && v.reason != "":
			resolved = append(resolved, Type{Type: c.Type, Mistake: c.String() + ": " + v.message})
		case i < 0:
			deciding[len(resolved)], resolved = c.address, append(resolved, Type{Type: c.Type})
		case v.reason != "" && resolved[i].Mistake == "":
			v.message += fmt.Sprintf("; meanwhile each %s is sent as %s %s", resolved[i].Parts()[0].Kind, resolved[i].Target.GroupVersion(), resolved[i].Target.Kind)
		case v.reason != "":
		case !mayReplace(resolved[i], c.Type):
			v.reason, v.message = namesTaken, fmt.Sprintf("%s already federates %s, with other kinds or scopes; name the same, or choose another group",
				resolved[i].Parts()[0].GroupResource(), resolved[i].Target.GroupResource())
		default:
			if older, has := deciding[i]; has {
				verdicts[older] = verdict{Type: verdicts[older].Type, reason: superseded, message: c.String() + " is newer, and so decides"}
			}
			deciding[i], resolved[i] = c.address, Type{Type: c.Type}
		}
		verdicts[c.address] = v
	}
	for address, v := range verdicts {
		// One that says the same as the newest is as good as that.
		if v.reason == superseded && slices.ContainsFunc(resolved, func(r Type) bool { return reflect.DeepEqual(r.Type, v.Type) }) {
			verdicts[address] = verdict{Type: v.Type}
		}
	}
	return resolved, verdicts
}

// overlap reports whether two types want the same name for a kind.
func overlap(a, b kinds.Type) bool {
	return a.Template == b.Template || slices.ContainsFunc(a.Parts(), func(one kinds.Resource) bool {
		return slices.ContainsFunc(b.Parts(), func(other kinds.Resource) bool {
			return one.GroupKind() == other.GroupKind() || one.GroupResource() == other.GroupResource()
		})
	})
}

// mayReplace reports whether the objects of a type keep their kinds and their meaning under another.
func mayReplace(old Type, next kinds.Type) bool {
	return old.Template == next.Template && old.Placement == next.Placement && (!old.Override.Exists() || !next.Override.Exists() || old.Override == next.Override) &&
		(old.Mistake != "" || old.Target.GroupKind() == next.Target.GroupKind())
}

// judge looks at one config by itself.
func (t *Types) judge(c kinds.Type, served []catalog.Kind) verdict {
	v := verdict{Type: c}
	if v.message = t.whyUnservable(c); v.message != "" {
		v.reason = invalidNames
		return v
	}
	if v.message, v.unchecked = checkTarget(c.Target, served); v.message != "" {
		v.reason = wrongTarget
		return v
	}
	switch {
	case c.Template.Namespaced != c.Target.Namespaced && !c.OfNamespaces():
		v.reason, v.message = wrongTarget, fmt.Sprintf("%s must have the scope of %s, which is %s", c.Template.Kind, c.Target.Kind, scopeOf(c.Target.Namespaced))
	case c.Override.Exists() && len(c.OverridePath) == 0:
		v.reason, v.message = wrongTarget, "it has an override and no overridePath"
	case c.OfNamespaces() && c.Template != kinds.Namespaces.Template && c.Placement != kinds.LegacyNamespaces.Placement:
		v.reason, v.message = invalidNames, fmt.Sprintf("namespaces are federated only by %s and %s",
			kinds.Namespaces.Template.GroupResource(), kinds.LegacyNamespaces.Placement.GroupResource())
	}
	return v
}

// checkTarget returns what is wrong with a target, with the right spelling.
func checkTarget(target kinds.Resource, served []catalog.Kind) (mistake string, unchecked bool) {
	i := slices.IndexFunc(served, func(kind catalog.Kind) bool { return kind.Group == target.Group && resembles(kind, target) })
	if i < 0 {
		i = slices.IndexFunc(served, func(kind catalog.Kind) bool { return resembles(kind, target) && mayMean(target.Group, kind.Group) })
	}
	switch {
	case i < 0 && federated.IsGone(target.GroupVersionKind):
		return fmt.Sprintf("%s %s is gone from Kubernetes", target.GroupVersion(), target.Kind), false
	case i < 0 && (!strings.Contains(target.Group, ".") || target.Version == ""):
		return fmt.Sprintf(`there is no kind %s in group %q and version %q; see "kubectl api-resources"`, target.Kind, target.Group, target.Version), false
	case i < 0:
		return "", true
	}
	right := served[i]
	if federated.IsGone(target.GroupVersionKind) {
		return fmt.Sprintf("%s %s is gone from Kubernetes; write the group %q and the version %q", target.GroupVersion(), target.Kind, right.Group, right.Version), false
	}
	version := right.Version
	if slices.Contains(right.Versions, target.Version) {
		version = target.Version
	}
	var corrections []string
	for _, field := range [][3]string{
		{"group", target.Group, right.Group}, {"version", target.Version, version}, {"kind", target.Kind, right.Kind},
		{"pluralName", target.Plural, right.Resource.Name}, {"scope", scopeOf(target.Namespaced), scopeOf(right.Namespaced)},
	} {
		if field[1] != field[2] {
			corrections = append(corrections, fmt.Sprintf("the target's %s is %q, not %q", field[0], field[2], field[1]))
		}
	}
	return strings.Join(corrections, "; "), false
}

func resembles(kind catalog.Kind, target kinds.Resource) bool {
	return strings.EqualFold(kind.Kind, target.Kind) || kind.Resource.Name == target.Plural
}

// mayMean reports whether a group, as written, is more likely a slip for another than one that only members have.
func mayMean(written, group string) bool {
	first := func(name string) string {
		label, _, _ := strings.Cut(name, ".")
		return cmp.Or(label, "core")
	}
	return !strings.Contains(written, ".") || first(written) == first(group) && (strings.HasPrefix(group, written) || strings.HasSuffix(written, ".k8s.io"))
}

func scopeOf(namespaced bool) string {
	if namespaced {
		return kinds.NamespacedScope
	}
	return kinds.ClusterScope
}
