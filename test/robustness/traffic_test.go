package robustness

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"path"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/atoll-dev/atoll/internal/cli/client"
)

const (
	clientsPerReplica = 3
	// callTimeout is when a client gives up on an answer.
	callTimeout = 4 * time.Second
	// longestThought is the most that a client waits between two calls.
	longestThought = 150 * time.Millisecond
)

// The registers are of a built-in kind, of one that is encrypted, and of a custom one.
var (
	collections   = []string{configMapsPath, secretsPath, widgetsPath}
	registerNames = []string{"x", "z"}
)

func allRegisters() (paths []string) {
	for _, collection := range collections {
		for _, name := range registerNames {
			paths = append(paths, collection+"/"+name)
		}
	}
	return paths
}

func stateOf(collection string, object metav1.ObjectMeta) state {
	version, _ := strconv.ParseInt(object.ResourceVersion, 10, 64)
	return state{collection + "/" + object.Name, object.Annotations["value"], object.Annotations["previous"], version}
}

// traffic is clients and watchers of the same registers on every replica.
type traffic struct {
	*history
	// replicas are one workspace, as each of them serves it.
	replicas []*client.Workspace
	// writes counts those that each replica has acknowledged.
	writes           []atomic.Int64
	events, listings atomic.Int64
	// caughtUp has, by watcher, the value that it last saw of each register.
	caughtUp []*sync.Map
}

// list returns those registers of a collection that match a field selector.
func (tr *traffic) list(ctx context.Context, replica int, collection, fields string) (states []state, version int64, err error) {
	body, err := tr.replicas[replica].Kube.Discovery().RESTClient().Get().AbsPath(collection).
		Param("labelSelector", written).Param("fieldSelector", fields).MaxRetries(0).DoRaw(ctx)
	var list metav1.PartialObjectMetadataList
	if err == nil {
		err = json.Unmarshal(body, &list)
	}
	for _, item := range list.Items {
		states = append(states, stateOf(collection, item.ObjectMeta))
	}
	version, _ = strconv.ParseInt(list.ResourceVersion, 10, 64)
	return states, version, err
}

// ask makes a call. A swap names the version of the value that it expects, and a read may be made as a list.
func (tr *traffic) ask(ctx context.Context, replica int, c call, version int64, asList bool) (state, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	api := tr.replicas[replica].Kube.Discovery().RESTClient()
	request := api.Get()
	if c.write != "" {
		patch := `[{"op": "copy", "from": "/metadata/annotations/value", "path": "/metadata/annotations/previous"},
			{"op": "replace", "path": "/metadata/annotations/value", "value": "` + c.write + `"}`
		if c.expect != "" {
			patch += fmt.Sprintf(`, {"op": "replace", "path": "/metadata/resourceVersion", "value": "%d"}`, version)
		}
		request = api.Patch(types.JSONPatchType).Body([]byte(patch + "]"))
	} else if asList {
		states, _, err := tr.list(ctx, replica, path.Dir(c.register), "metadata.name="+path.Base(c.register))
		if len(states) != 1 {
			return state{}, err
		}
		return states[0], err
	}
	result := request.AbsPath(c.register).MaxRetries(0).Do(ctx)
	var object metav1.PartialObjectMetadata
	body, _ := result.Raw()
	if err := result.Error(); err != nil {
		return state{}, err
	}
	err := json.Unmarshal(body, &object)
	return stateOf(path.Dir(c.register), object.ObjectMeta), err
}

// excuse complains of an error unless it says only that there is no answer now. A 404, above all, is a claim.
func (tr *traffic) excuse(replica int, what any, err error) {
	var answer apierrors.APIStatus
	if errors.As(err, &answer) && answer.Status().Code < http.StatusInternalServerError && !apierrors.IsTooManyRequests(err) {
		tr.complain(fmt.Errorf("at %v, replica %d answered %+v with %d: %w", time.Duration(tr.now()), replica, what, answer.Status().Code, err))
	}
}

// runClient reads, writes and swaps through one replica until the context ends.
func (tr *traffic) runClient(ctx context.Context, id int, dice *rand.Rand) {
	replica, registers, known := id%len(tr.replicas), allRegisters(), map[string]state{}
	// A swap is of the register that the client saw last, so that it often succeeds.
	var latest string
	for n := 0; ctx.Err() == nil; n++ {
		time.Sleep(time.Duration(dice.Int64N(int64(longestThought))))
		c, kind := call{register: registers[dice.IntN(len(registers))]}, dice.IntN(6)
		if id < len(tr.replicas) {
			// One client of each replica only reads, and so goes on while writes there hang.
			kind %= 3
		}
		if kind >= 3 {
			c.write = fmt.Sprint(id, "-", n)
		}
		if kind >= 4 && latest != "" {
			c.register, c.expect = latest, known[latest].value
		}
		began := tr.now()
		got, err := tr.ask(ctx, replica, c, known[c.register].version, kind == 0)
		conflict := c.expect != "" && apierrors.IsConflict(err)
		if err == nil || c.write != "" {
			tr.record(id, began, c, outcome{got, conflict, err != nil && !conflict})
		}
		switch {
		case err == nil && c.write != "":
			tr.writes[replica].Add(1)
			fallthrough
		case err == nil:
			known[c.register], latest = got, c.register
		case !conflict:
			tr.excuse(replica, c, err)
		}
	}
}

// runWatcher follows a collection until the context ends, and moves to the next replica every second or two.
func (tr *traffic) runWatcher(ctx context.Context, collection string, replica int, dice *rand.Rand, caughtUp *sync.Map) {
	var at *trail
	for expired := 0; ctx.Err() == nil; replica = (replica + 1) % len(tr.replicas) {
		stay, cancel := context.WithTimeout(ctx, time.Second+time.Duration(dice.Int64N(int64(time.Second))))
		var err error
		if at == nil || expired >= len(tr.replicas) {
			// A replica has no history from before its start, and a client lists again once none has.
			at, err = tr.beginTrail(stay, replica, collection)
			expired = 0
		}
		if err == nil {
			from := at.version
			if err = tr.watch(stay, replica, collection, at, caughtUp); at.version != from {
				expired = 0
			}
		}
		cancel()
		if apierrors.IsResourceExpired(err) {
			expired++
		} else {
			tr.excuse(replica, "a watch of "+collection, err)
		}
		time.Sleep(longestThought)
	}
}

func (tr *traffic) beginTrail(ctx context.Context, replica int, collection string) (*trail, error) {
	states, version, err := tr.list(ctx, replica, collection, "")
	if err != nil {
		return nil, err
	}
	tr.listings.Add(1)
	at := &trail{values: map[string]string{}, version: version}
	for _, s := range states {
		at.values[s.register] = s.value
		tr.see(s)
	}
	return at, nil
}

func (tr *traffic) watch(ctx context.Context, replica int, collection string, at *trail, caughtUp *sync.Map) error {
	body, err := tr.replicas[replica].Kube.Discovery().RESTClient().Get().AbsPath(collection).Param("watch", "true").
		Param("labelSelector", written).Param("resourceVersion", fmt.Sprint(at.version)).MaxRetries(0).Stream(ctx)
	if err != nil {
		return err
	}
	defer body.Close()
	for events := json.NewDecoder(body); ; {
		for register, value := range at.values {
			caughtUp.Store(register, value)
		}
		var event metav1.WatchEvent
		if err := events.Decode(&event); err != nil {
			return err
		}
		if event.Type == string(watch.Error) {
			failure := &apierrors.StatusError{}
			return errors.Join(json.Unmarshal(event.Object.Raw, &failure.ErrStatus), failure)
		}
		var object metav1.PartialObjectMetadata
		if err := json.Unmarshal(event.Object.Raw, &object); err != nil || event.Type != string(watch.Modified) {
			tr.complain(errors.Join(err, fmt.Errorf("a watch on replica %d got %s %s", replica, event.Type, event.Object.Raw)))
		}
		s := stateOf(collection, object.ObjectMeta)
		tr.events.Add(1)
		tr.see(s)
		if err := at.follow(s); err != nil {
			tr.complain(fmt.Errorf("on replica %d, %w", replica, err))
		}
	}
}

// start runs the clients and the watchers. Each of the functions that it returns stops one lot, and waits for it.
func (tr *traffic) start(ctx context.Context) (stopClients, stopWatchers func()) {
	var clients, watchers sync.WaitGroup
	calling, endCalls := context.WithCancel(ctx)
	watching, endWatches := context.WithCancel(ctx)
	for id := range clientsPerReplica * len(tr.replicas) {
		clients.Go(func() { tr.runClient(calling, id, random(100+id)) })
	}
	for replica := range tr.replicas {
		caughtUp := &sync.Map{}
		tr.caughtUp = append(tr.caughtUp, caughtUp)
		for i, collection := range collections {
			watchers.Go(func() { tr.runWatcher(watching, collection, replica, random(200+10*replica+i), caughtUp) })
		}
	}
	return func() { endCalls(); clients.Wait() }, func() { endWatches(); watchers.Wait() }
}
