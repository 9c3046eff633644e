package dns

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/atoll-dev/atoll/internal/delivery"
	"github.com/atoll-dev/atoll/internal/kubefed/kinds"
	"github.com/atoll-dev/atoll/internal/kubefed/stored"
	"github.com/atoll-dev/atoll/internal/kubefed/topology"
	"github.com/atoll-dev/atoll/internal/member"
	"github.com/atoll-dev/atoll/internal/reconcile"
	"github.com/atoll-dev/atoll/internal/store"
)

// placesAnnotation on a DNSEndpoint holds the members and their places, so that one which is down keeps its names.
const placesAnnotation = "fleet.atoll.dev/places"

// annotation returns one of external-dns's, under its present prefix or its earlier one.
func annotation(object metav1.Object, name string) string {
	all := object.GetAnnotations()
	return cmp.Or(all["external-dns.kubernetes.io/"+name], all["external-dns.alpha.kubernetes.io/"+name])
}

// followAnnotations adds the controllers of the plain objects that have a hostname, or a DNSEndpoint from when they had.
func (c *controller) followAnnotations() {
	for _, kind := range []member.Kind{services, ingresses} {
		resource := store.ResourceOf(kind.GroupVersionResource().GroupResource())
		annotated := reconcile.NewMetadataTableOf(c.Runtime, func(other store.Resource) bool { return other == resource },
			func(object metav1.Object) (struct{}, bool) { return struct{}{}, annotation(object, "hostname") != "" })
		published := reconcile.NewStoredIndex(stored.Table[*kinds.DNSEndpoint](c.Runtime, kinds.DNSEndpoints), func(key store.Key, endpoint *kinds.DNSEndpoint) []reconcile.Address {
			owner := metav1.GetControllerOfNoCopy(endpoint)
			if owner == nil || owner.Kind != kind.Kind || endpoint.Annotations[placesAnnotation] == "" {
				return nil
			}
			key.Name = owner.Name
			return []reconcile.Address{{Resource: resource, Key: key}}
		})
		reconcile.Register(c.Runtime, reconcile.Controller[reconcile.Address]{
			Name: "hostnames", Lane: func(at reconcile.Address) string { return at.Workspace },
			Run: func(pass *reconcile.Pass, at reconcile.Address) error { return c.publishPlain(pass, kind, at) },
		}, annotated, published)
	}
}

func (c *controller) publishPlain(pass *reconcile.Pass, kind member.Kind, at reconcile.Address) error {
	object := pass.Object(at.Resource, at.Key)
	if object == nil {
		// Its DNSEndpoint goes with it.
		return nil
	}
	meta, err := object.Meta()
	if err != nil {
		return err
	}
	key := at.Key
	key.Name = strings.ToLower(kind.Kind) + "-" + at.Name
	o := c.outputOf(pass, kinds.DNSEndpoints, key, meta, kind.GroupVersionKind)
	existing, taken := o.own(pass)
	s := &survey{controller: c, pass: pass, asker: at, kind: kind}
	if existing != nil {
		_ = json.Unmarshal([]byte(existing.Annotations[placesAnnotation]), &s.lastPlaces) // Without them, only names are lost.
	}
	clusters, placed := s.clustersWithCopies()
	if !placed || annotation(meta, "hostname") == "" {
		if existing == nil {
			return nil
		}
		if err := pass.Confirm(at.Workspace); err != nil {
			return err
		}
		return o.table.Delete(pass, at.Workspace, existing)
	}
	namings, ttl, mistake := readAnnotations(meta)
	if err := cmp.Or(taken, mistake); err != nil {
		return c.warn(pass, o, err)
	}

	sites := s.sites(clusters)
	if s.looking || s.doubting || !s.reached && len(clusters) > 0 {
		return nil
	}
	// Halfway through the derivations, the object would seem to be on fewer clusters.
	if err := pass.Confirm(at.Workspace); err != nil {
		return err
	}
	err = o.publish(pass, answers(namings, sites, ttl), map[string]string{placesAnnotation: encodePlaces(sites)})
	if apierrors.IsForbidden(err) || apierrors.IsInvalid(err) {
		return reconcile.Quiet(errors.Join(err, c.warn(pass, o, err)))
	}
	return err
}

// clustersWithCopies returns those on which an object of the asker's name is, will be or may still be its copy, and
// false if it is known to be placed no longer. A copy that stays because its placement is suspended or has a mistake counts.
func (s *survey) clustersWithCopies() (clusters []store.Key, placed bool) {
	object := delivery.ObjectID{GroupKind: s.kind.GroupKind(), Namespace: s.asker.Namespace, Name: s.asker.Name}
	wanted := map[store.Key]delivery.State{}
	for _, report := range s.Delivery.ReportsOf(s.pass, delivery.Subject{Workspace: s.asker.Workspace, Object: object}) {
		wanted[report.Key.Copy.Cluster] = report.Observation.State
	}
	unseen := 0
	for _, cluster := range clustersOf(s.pass, s.asker.Workspace) {
		state, isWanted := wanted[cluster]
		_, wasListed := s.lastPlaces[cluster.Name]
		left, _ := s.Delivery.Leftover(s.pass, delivery.Copy{Cluster: cluster, Object: object})
		switch {
		case state == delivery.Conflict:
			placed = true
		case isWanted || left.Fate >= delivery.Withheld:
			clusters, placed = append(clusters, cluster), true
		case wasListed && s.Delivery.Unread(s.pass, cluster)[object.GroupKind] != nil:
			m, _ := s.Members.Get(s.pass, cluster)
			clusters, placed, unseen = append(clusters, cluster), placed || m.Problem == "", unseen+1
		}
	}
	return clusters, placed || unseen > 0 && unseen == len(s.lastPlaces)
}

func encodePlaces(sites []site) string {
	places := map[string]topology.Place{}
	for _, s := range sites {
		places[s.cluster] = s.Place
	}
	encoded, _ := json.Marshal(places) // It holds only strings.
	return string(encoded)
}

// readAnnotations returns the names that an object asks for. Those of regions and zones lie under them, and so
// in a zone that the user has.
func readAnnotations(object metav1.Object) (namings []naming, ttl int64, err error) {
	for _, host := range strings.FieldsFunc(annotation(object, "hostname"), func(r rune) bool { return strings.ContainsRune(", \t\r\n", r) }) {
		n := naming{after: host, globalOnly: strings.HasPrefix(host, "*.")}
		if !isName(n.name()) {
			return nil, 0, fmt.Errorf("%q in its hostname annotation is not a DNS name", host)
		}
		namings = append(namings, n)
	}
	text := annotation(object, "ttl")
	if text == "" {
		return namings, 0, nil
	}
	if duration, notOne := time.ParseDuration(text); notOne == nil {
		ttl = int64(duration.Seconds())
	} else {
		ttl, _ = strconv.ParseInt(text, 10, 64)
	}
	if ttl < 1 || ttl > math.MaxInt32 {
		return nil, 0, errors.New("its ttl annotation must be a number of seconds, or a duration such as 5m")
	}
	return namings, ttl, nil
}

// warn tells in an event why an object's answers stay as they are, since its status is not the hub's to add to.
func (c *controller) warn(pass *reconcile.Pass, o output, cause error) error {
	return stored.Warn(pass, c.Runtime, o.key.Workspace, corev1.ObjectReference{
		APIVersion: o.owner.APIVersion, Kind: o.owner.Kind, Namespace: o.key.Namespace, Name: o.owner.Name, UID: o.owner.UID,
	}, "NotPublished", cause.Error())
}
