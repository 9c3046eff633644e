package robustness

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/atoll-dev/atoll/internal/cli/client"
	"github.com/atoll-dev/atoll/test/rig"
)

const size = 3

// deployment is three replicas on three etcd members. The first replica knows every member, and each other only the
// one beside it, so that it is left behind when that is.
type deployment struct {
	t        *testing.T
	etcd     *rig.EtcdCluster
	replicas []*rig.Hub
	// ways lead from each replica to etcd.
	ways [size][]*rig.Relay
}

func deploy(t *testing.T) *deployment {
	etcd, err := theRig.StartEtcdCluster(t.Context(), size)
	must(t, err)
	t.Cleanup(etcd.Destroy)
	d := &deployment{t: t, etcd: etcd}
	var options rig.HubOptions
	for i := range size {
		var servers []string
		for j, member := range etcd.Members {
			if i == 0 || i == j {
				way, err := theRig.StartRelay(t.Context(), strings.TrimPrefix(member.URL, "http://"))
				must(t, err)
				t.Cleanup(way.Close)
				d.ways[i], servers = append(d.ways[i], way), append(servers, "http://"+way.Address)
			}
		}
		options.Flags = []string{rig.AllowLoopback, "--etcd-servers=" + strings.Join(servers, ",")}
		d.replicas = append(d.replicas, ownHub(t, options))
		options.Prepare = func(dir string) error {
			return os.CopyFS(filepath.Join(dir, "pki"), os.DirFS(filepath.Join(d.replicas[0].DataDir, "pki")))
		}
	}
	return d
}

// awaitLeader returns a replica, or an etcd member, that says that it leads, and is not the one to pass over.
func (d *deployment) awaitLeader(ofEtcd bool, passOver int) (leader int) {
	eventually(d.t, func() error {
		for leader = range size {
			metrics, name := d.replicas[leader].Metrics, "atoll_leader"
			if ofEtcd {
				metrics, name = d.etcd.Members[leader].Metrics, "etcd_server_is_leader"
			}
			if leader != passOver {
				if found, err := metrics(d.t.Context()); err == nil && found.Sum(name) == 1 {
					return nil
				}
			}
		}
		return errors.New("nobody leads")
	})
	return leader
}

// fault is something that befalls one replica or one etcd member.
type fault struct {
	name   string
	toEtcd bool
	begin  func(d *deployment, victim int, server *rig.Server) (end func())
}

var faults = []fault{
	{"pause", false, pause}, {"kill", false, kill}, {"cut off", false, cutOff},
	{"isolate", true, isolate}, {"kill", true, kill}, {"pause", true, pause},
}

func kill(d *deployment, _ int, server *rig.Server) func() {
	server.Kill()
	return func() { must(d.t, server.Start(d.t.Context())) }
}

func pause(d *deployment, _ int, server *rig.Server) func() {
	must(d.t, server.Process().Signal(syscall.SIGSTOP))
	return func() { must(d.t, server.Process().Signal(syscall.SIGCONT)) }
}

func cutOff(d *deployment, replica int, _ *rig.Server) func() {
	for _, way := range d.ways[replica] {
		way.Cut()
	}
	return func() {
		for _, way := range d.ways[replica] {
			way.Heal()
		}
	}
}

func isolate(d *deployment, member int, _ *rig.Server) func() {
	d.etcd.Isolate(member)
	return d.etcd.Heal
}

// inject has a fault last until another replica has acknowledged some writes, and one that is meant to depose its
// victim until another leads. It returns once every replica takes writes again.
func (d *deployment) inject(f fault, deposes bool, dice *rand.Rand, tr *traffic) {
	victim := dice.IntN(size)
	if deposes {
		victim = d.awaitLeader(f.toEtcd, -1)
	} else if f.toEtcd {
		// These leave a replica behind.
		victim = 1 + victim%2
	}
	server, role := d.replicas[victim].Server, "replica"
	if f.toEtcd {
		server, role = d.etcd.Members[victim].Server, "etcd member"
	}
	d.t.Logf("%v: %s %s %d (deposing it: %t)", time.Duration(tr.now()).Round(time.Millisecond), f.name, role, victim, deposes)
	end := f.begin(d, victim, server)
	if deposes {
		d.awaitLeader(f.toEtcd, victim)
	}
	// Of the two replicas that have one member each, this is not the victim, nor beside it.
	tr.awaitWrites(d.t, 1+victim%2, 5+dice.Int64N(20))
	end()
	for replica := range size {
		tr.awaitWrites(d.t, replica, 1)
	}
}

// awaitWrites waits until a replica has acknowledged so many more writes.
func (tr *traffic) awaitWrites(t *testing.T, replica int, more int64) {
	t.Helper()
	wanted := tr.writes[replica].Load() + more
	eventually(t, func() error {
		if tr.writes[replica].Load() < wanted {
			return fmt.Errorf("replica %d takes no writes", replica)
		}
		return nil
	})
}

// makeRegisters makes a workspace, a definition and the registers through the first replica. The others must serve
// each at once.
func (d *deployment) makeRegisters() (replicas []*client.Workspace) {
	t, w := d.t, newWorkspace(d.t, d.replicas[0])
	for _, replica := range d.replicas {
		replicas = append(replicas, connect(t, replica, w.Path))
	}
	create(t, w, definitionsPath, widgetsWith(anySchema))
	for _, register := range allRegisters() {
		kind := map[bool]string{true: "apiVersion: example.com/v1, kind: Widget, "}[path.Dir(register) == widgetsPath]
		create(t, w, path.Dir(register), "{"+kind+"metadata: {name: "+path.Base(register)+", labels: {written: 'yes'}, annotations: {value: "+initial+"}}}")
		for i, other := range replicas {
			if code, answer := send(t, other, http.MethodGet, register, "", ""); code < http.StatusInternalServerError && code != http.StatusOK {
				t.Fatalf("replica %d answers for %s: %d %s", i, register, code, answer)
			}
		}
	}
	return replicas
}

func TestReplicasAreLinearizableAndWatchesWholeThroughKillsPausesAndPartitions(t *testing.T) {
	t.Parallel()
	d, dice := deploy(t), random(0)
	tr := &traffic{history: newHistory(), replicas: d.makeRegisters(), writes: make([]atomic.Int64, size)}

	// The ConfigMaps are delivered throughout, by one leader after another.
	member := newWorkspace(t, sharedHub(t))
	copies := startWitness(t, member, &sync.Map{})
	joinMember(t, tr.replicas[1], "eu", member)
	create(t, tr.replicas[2], placementsPath, `{apiVersion: fleet.atoll.dev/v1alpha1, kind: Placement, metadata: {name: all}, spec: {clusters: {}, resources: [{kind: ConfigMap}]}}`)
	awaitAnswer(t, member, configMapsPath+"/x", initial)

	stopClients, stopWatchers := tr.start(t.Context())
	defer stopWatchers()
	defer stopClients()
	for i, f := range faults {
		// A replica's lease takes long to run out, so only the first is deposed.
		d.inject(f, i == 0 || f.toEtcd && f.name != "isolate", dice, tr)
	}
	for range map[bool]int{true: 60}[*long] {
		d.inject(faults[dice.IntN(len(faults))], dice.IntN(2) == 0, dice, tr)
	}
	stopClients()

	// Every watcher, and the member, must get to each register's last value.
	for _, register := range allRegisters() {
		eventually(t, func() error {
			began := tr.now()
			last, err := tr.ask(t.Context(), 0, call{register: register}, 0, false)
			if err != nil {
				return err
			}
			tr.record(0, began, call{register: register}, outcome{state: last})
			if slices.ContainsFunc(tr.caughtUp, func(values *sync.Map) bool { value, _ := values.Load(register); return value != last.value }) {
				return fmt.Errorf("a watcher has not got %+v", last)
			}
			if _, copied := send(t, member, http.MethodGet, register, "", ""); path.Dir(register) == configMapsPath && !strings.Contains(copied, `"value":"`+last.value+`"`) {
				return fmt.Errorf("the member has %s, and the hub %+v", copied, last)
			}
			return nil
		})
	}
	stopWatchers()
	_, wrong := copies.report(nil)
	must(t, errors.Join(wrong, tr.check(allRegisters()...)))

	var swaps, conflicts, unknown int
	for _, operation := range tr.operations {
		switch o := operation.Output.(outcome); {
		case o.unknown:
			unknown++
		case o.conflict:
			conflicts++
		case operation.Input.(call).expect != "":
			swaps++
		}
	}
	t.Logf("%d calls, with %d swaps, %d conflicts and %d writes without an answer; %d events after %d lists",
		len(tr.operations), swaps, conflicts, unknown, tr.events.Load(), tr.listings.Load())
	if swaps == 0 || conflicts == 0 || unknown == 0 || tr.events.Load() == 0 {
		t.Error("the run lacks one of these, and so proves too little")
	}
}
