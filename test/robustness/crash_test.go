package robustness

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
	watchtools "k8s.io/client-go/tools/watch"

	"github.com/atoll-dev/atoll/internal/cli/client"
	"github.com/atoll-dev/atoll/test/rig"
)

const (
	writers = 4
	// A writer has up to this many ConfigMaps.
	objectsEach = 10
	// written selects the writers' ConfigMaps.
	written = "written=yes"
	// absent is the value of a ConfigMap that does not exist. The values of one that does only grow.
	absent = 0
)

// writer creates, updates and deletes ConfigMaps of its own, one request at a time, and never uses a name twice.
type writer struct {
	id     int
	random *rand.Rand
	// acknowledged is what the hub has promised to keep.
	acknowledged map[string]int
	// doubted is the ConfigMap whose last write got no answer, and so may have the value latest.
	doubted string
	latest  int
	counter int
	// unwanted has each name from just before its deletion is first asked for.
	unwanted *sync.Map
}

// write makes one write, and returns the error of one that was not acknowledged.
func (wr *writer) write(ctx context.Context, w *client.Workspace) error {
	wr.counter++
	names := slices.Sorted(maps.Keys(wr.acknowledged))
	request := w.Kube.CoreV1().RESTClient().Patch(types.ApplyPatchType).Param("fieldManager", "writer")
	wr.doubted, wr.latest = fmt.Sprintf("w%d-%d", wr.id, wr.counter), wr.counter
	if i := wr.random.IntN(objectsEach); i < len(names) {
		if wr.doubted = names[i]; wr.random.IntN(4) == 0 {
			wr.unwanted.Store(wr.doubted, true)
			wr.latest, request = absent, w.Kube.CoreV1().RESTClient().Delete()
		}
	}
	if wr.latest != absent {
		request.Body(fmt.Appendf(nil, `{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": %q, "labels": {"written": "yes"}}, "data": {"value": "%d"}}`, wr.doubted, wr.latest))
	}
	err := request.AbsPath(configMapsPath, wr.doubted).MaxRetries(0).Do(ctx).Error()
	if err == nil {
		wr.resolve(wr.latest)
	}
	return err
}

// resolve takes the doubted write as done if its ConfigMap was found with the new value.
func (wr *writer) resolve(found int) {
	if wr.doubted != "" && found == wr.latest {
		if wr.acknowledged[wr.doubted] = found; found == absent {
			delete(wr.acknowledged, wr.doubted)
		}
	} else if wr.latest == absent {
		// The deletion did not happen, so the copies are wanted after all.
		wr.unwanted.Delete(wr.doubted)
	}
	wr.doubted = ""
}

func valueOf(configMap *corev1.ConfigMap) int {
	value, _ := strconv.Atoi(configMap.Data["value"])
	return value
}

// audit checks that a hub holds exactly what it has acknowledged, and returns that.
func audit(t *testing.T, w *client.Workspace, all []*writer) (map[string]int, error) {
	t.Helper()
	list, err := w.Kube.CoreV1().ConfigMaps(namespace).List(t.Context(), metav1.ListOptions{LabelSelector: written})
	must(t, err)
	stored, promised := map[string]int{}, map[string]int{}
	for _, configMap := range list.Items {
		stored[configMap.Name] = valueOf(&configMap)
	}
	for _, wr := range all {
		wr.resolve(stored[wr.doubted])
		maps.Copy(promised, wr.acknowledged)
	}
	if !maps.Equal(stored, promised) {
		return nil, fmt.Errorf("the hub holds\n%v\nand has acknowledged\n%v", stored, promised)
	}
	return stored, nil
}

func TestTheAuditCatchesALostWrite(t *testing.T) {
	t.Parallel()
	w, wr := newWorkspace(t, sharedHub(t)), &writer{random: random(0), acknowledged: map[string]int{}, unwanted: &sync.Map{}}
	must(t, wr.write(t.Context(), w))
	_, err := audit(t, w, []*writer{wr})
	must(t, err)
	send(t, w, http.MethodDelete, configMapsPath+"/w0-1", "", "")
	if _, err := audit(t, w, []*writer{wr}); err == nil {
		t.Error("it saw nothing wrong")
	}
}

// witness follows the copies on one member, event by event.
type witness struct {
	unwanted *sync.Map

	mu        sync.Mutex
	copies    map[string]int
	deletions int
	wrongs    []error
}

func startWitness(t *testing.T, member *client.Workspace, unwanted *sync.Map) *witness {
	configMaps := member.Kube.CoreV1().ConfigMaps(namespace)
	list, err := configMaps.List(t.Context(), metav1.ListOptions{})
	must(t, err)
	events, err := watchtools.NewRetryWatcherWithContext(t.Context(), list.ResourceVersion, &cache.ListWatch{
		WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
			options.LabelSelector = written
			return configMaps.Watch(ctx, options)
		},
	})
	must(t, err)
	w := &witness{unwanted: unwanted, copies: map[string]int{}}
	go func() {
		for event := range events.ResultChan() {
			w.see(event)
		}
	}()
	return w
}

func (w *witness) see(event watch.Event) {
	w.mu.Lock()
	defer w.mu.Unlock()
	copied, ok := event.Object.(*corev1.ConfigMap)
	switch {
	case !ok:
		w.wrongs = append(w.wrongs, fmt.Errorf("the watch of the member broke: %v", event.Object))
	case event.Type == watch.Deleted:
		if _, unwanted := w.unwanted.Load(copied.Name); !unwanted {
			w.wrongs = append(w.wrongs, fmt.Errorf("%s was deleted on the member while it was wanted", copied.Name))
		}
		delete(w.copies, copied.Name)
		w.deletions++
	case valueOf(copied) < w.copies[copied.Name]:
		w.wrongs = append(w.wrongs, fmt.Errorf("%s went back on the member from %d to %d", copied.Name, w.copies[copied.Name], valueOf(copied)))
	default:
		w.copies[copied.Name] = valueOf(copied)
	}
}

// report returns whether the member has exactly these copies, and all that was ever wrong there.
func (w *witness) report(want map[string]int) (differs, wrong error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if !maps.Equal(w.copies, want) {
		differs = fmt.Errorf("the member has\n%v\nand the hub\n%v", w.copies, want)
	}
	return differs, errors.Join(w.wrongs...)
}

func TestTheWitnessCatchesACopyThatIsGoneForAMoment(t *testing.T) {
	t.Parallel()
	member := newWorkspace(t, sharedHub(t))
	w := startWitness(t, member, &sync.Map{})
	const manifest = "{metadata: {name: x, labels: {written: 'yes'}}, data: {value: '%d'}}"
	create(t, member, configMapsPath, fmt.Sprintf(manifest, 1))
	send(t, member, http.MethodDelete, configMapsPath+"/x", "", "")
	create(t, member, configMapsPath, fmt.Sprintf(manifest, 2))
	var wrong error
	eventually(t, func() (differs error) {
		differs, wrong = w.report(map[string]int{"x": 2})
		return differs
	})
	if wrong == nil {
		t.Error("it saw nothing wrong")
	}
}

// writeAndKill kills a hub as soon as it has acknowledged so many writes, with more under way.
func writeAndKill(t *testing.T, hub *rig.Hub, w *client.Workspace, all []*writer, writes int) {
	var acknowledged atomic.Int32
	var killed atomic.Bool
	var running sync.WaitGroup
	for _, wr := range all {
		running.Go(func() {
			err := wr.write(t.Context(), w)
			for ; err == nil; err = wr.write(t.Context(), w) {
				if int(acknowledged.Add(1)) == writes {
					killed.Store(true)
					go hub.Kill()
				}
			}
			if !killed.Load() {
				t.Errorf("a write failed while the hub was running: %v", err)
			}
		})
	}
	running.Wait()
	hub.Kill()
}

func uidOf(t *testing.T, w *client.Workspace, path string) types.UID {
	t.Helper()
	var object metav1.PartialObjectMetadata
	must(t, json.Unmarshal([]byte(awaitAnswer(t, w, path, "uid")), &object))
	return object.UID
}

func TestAHubThatIsKilledAtRandomLosesNoWriteAndNoWantedCopy(t *testing.T) {
	t.Parallel()
	kills := map[bool]int{false: 5, true: 200}[*long]
	hub := ownHub(t, rig.HubOptions{Flags: []string{rig.AllowLoopback}})
	w, dice, unwanted := newWorkspace(t, hub), random(0), &sync.Map{}

	// A custom resource is the easiest to lose, as its kind has to be found again after each start.
	create(t, w, definitionsPath, widgetsWith(anySchema))
	create(t, w, widgetsPath, widget("kept", "{}"))
	create(t, w, placementsPath, placeEverything("p0"))
	witnesses, widgets := map[*client.Workspace]*witness{}, map[*client.Workspace]types.UID{}
	for _, name := range []string{"eu", "us"} {
		member := newWorkspace(t, sharedHub(t))
		create(t, member, definitionsPath, widgetsWith(anySchema))
		joinMember(t, w, name, member)
		witnesses[member], widgets[member] = startWitness(t, member, unwanted), uidOf(t, member, widgetsPath+"/kept")
	}
	var all []*writer
	for id := range writers {
		all = append(all, &writer{id: id, random: random(1 + id), acknowledged: map[string]int{}, unwanted: unwanted})
	}
	converge := func() {
		stored, err := audit(t, w, all)
		must(t, err)
		for member, witness := range witnesses {
			eventually(t, func() error {
				differs, wrong := witness.report(stored)
				must(t, wrong)
				return differs
			})
			if uidOf(t, member, widgetsPath+"/kept") != widgets[member] {
				t.Fatal("the custom resource was deleted on a member, and made again")
			}
		}
	}

	for round := range kills {
		// The copies change hands, and are wanted throughout.
		create(t, w, placementsPath, placeEverything(fmt.Sprint("p", round+1)))
		if code, answer := send(t, w, http.MethodDelete, fmt.Sprint(placementsPath, "/p", round), runtime.ContentTypeJSON, ""); code != http.StatusOK {
			t.Fatalf("deleting a placement: %d %s", code, answer)
		}
		writeAndKill(t, hub, w, all, 1+dice.IntN(120))
		if dice.IntN(4) == 0 {
			// It is killed once more, at some point of its start.
			ctx, cancel := context.WithTimeout(t.Context(), time.Duration(dice.Int64N(int64(2*time.Second))))
			_ = hub.Start(ctx)
			cancel()
			hub.Kill()
		}
		must(t, hub.Start(t.Context()))
		_, err := audit(t, w, all)
		if must(t, err); dice.IntN(3) == 0 {
			converge()
		}
	}
	converge()
	for _, witness := range witnesses {
		witness.mu.Lock()
		if t.Logf("a member saw %d deletions over %d kills", witness.deletions, kills); witness.deletions == 0 {
			t.Error("nothing was pruned, so the run proves nothing about pruning")
		}
		witness.mu.Unlock()
	}
}
