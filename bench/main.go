// Command bench measures a real hub beside its baselines, all in one run on one machine.
//
//	go run ./bench                             every row, at full size
//	go run ./bench -only delivery -scale 0.1   one row, at a tenth of it
//
// Timed rows alternate between the hub and its baseline, and report the median round. Every etcd fsyncs.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"runtime"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/atoll-dev/atoll/test/rig"
)

// clients is how many requests are in flight to each server.
const clients = 16

// bench holds the sizes of a run, and the servers that its measures share.
type bench struct {
	rig    *rig.Rig
	scale  float64
	rounds int
	fleets int
	rest   time.Duration
	unused time.Duration
	churn  time.Duration
	// profiles is a folder, or empty.
	profiles string

	crowd *crowd
	fleet *fleet
}

// row is one line of the report.
type row struct {
	measure, atoll, baseline, result, target string
	met                                      bool
	// notes are printed under the table: what each process spent, and the like.
	notes []string
}

type measure struct {
	name string
	run  func(*bench, context.Context) ([]row, error)
}

var measures = slices.Concat(hubMeasures, fleetMeasures, statusMeasures, rolloutMeasures, kubeFedMeasures, tunnelMeasures)

var hubMeasures = []measure{
	{"start", (*bench).measureStart},
	{"idle", (*bench).measureIdle},
	{"create", (*bench).measureCreates},
	{"read", (*bench).measureReads},
	{"custom", (*bench).measureCustom},
	{"memory", (*bench).measureMemory},
	{"newcomer", (*bench).measureNewcomers},
	{"crowded", (*bench).measureCrowded},
	{"sharing", (*bench).measureSharing},
	{"proxy", (*bench).measureProxy},
	{"definitions", (*bench).measureDefinitions},
	{"delivery", (*bench).measureDelivery},
	{"bulk", (*bench).measureBulk},
	{"rest", (*bench).measureRest},
	{"flood", (*bench).measureFlood},
	{"churn", (*bench).measureChurn},
}

func main() {
	log.SetFlags(log.Ltime)
	var names []string
	for _, m := range measures {
		names = append(names, m.name)
	}
	b := &bench{}
	only := flag.String("only", strings.Join(names, ","), "the measures to take")
	flag.Float64Var(&b.scale, "scale", 1, "the share of the full numbers of workspaces, watches and objects")
	flag.IntVar(&b.rounds, "rounds", 5, "rounds of each timed measure")
	flag.IntVar(&b.fleets, "fleets", 3, "how often the fleets of up to a million copies are each delivered to")
	flag.DurationVar(&b.rest, "rest", 30*time.Second, "how long servers are left idle before memory is read, and while writes are counted")
	flag.DurationVar(&b.unused, "unused", 5*time.Minute, "how long definitions, bindings, and a hub after churn, are left unused before their cost is read")
	flag.DurationVar(&b.churn, "churn", 30*time.Minute, "how long workspaces, definitions and members come and go")
	flag.StringVar(&b.profiles, "profiles", "", "a folder for the hub's heap and goroutine profiles from before and after the churn and the bindings")
	flag.Parse()

	chosen := strings.Split(*only, ",")
	for _, name := range chosen {
		if !slices.Contains(names, name) {
			log.Fatalf("-only: there is no measure %q; choose from %s", name, strings.Join(names, ", "))
		}
	}
	if b.scale <= 0 || b.rounds < 1 || b.fleets < 1 {
		log.Fatal("-scale, -rounds and -fleets must be above 0")
	}
	if err := b.run(chosen); err != nil {
		log.Fatal(err)
	}
}

func (b *bench) run(chosen []string) (err error) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	log.Print("building the programs")
	if b.rig, err = rig.New(ctx); err != nil {
		return err
	}
	var rows []row
	defer func() { err = errors.Join(err, b.rig.Close(), b.report(rows)) }()
	for _, m := range measures {
		if !slices.Contains(chosen, m.name) {
			continue
		}
		log.Print("measuring ", m.name)
		found, err := m.run(b, ctx)
		if err != nil {
			return fmt.Errorf("%s: %w", m.name, err)
		}
		for _, r := range found {
			log.Printf("%s: %s against %s, %s", r.measure, r.atoll, r.baseline, r.result)
		}
		rows = append(rows, found...)
	}
	return nil
}

func (b *bench) report(rows []row) error {
	lines := fmt.Sprintf("%s/%s, %d cores, %s; scale %g, %d clients, median of %d rounds\n\nMEASURE\tATOLL\tBASELINE\tRESULT\tTARGET\tMET\n",
		runtime.GOOS, runtime.GOARCH, runtime.NumCPU(), runtime.Version(), b.scale, clients, b.rounds)
	for _, r := range rows {
		met := "NO"
		if r.met {
			met = "yes"
		}
		lines += strings.Join([]string{r.measure, r.atoll, r.baseline, r.result, r.target, met}, "\t") + "\n"
	}
	for _, r := range rows {
		if len(r.notes) > 0 {
			lines += "\n" + r.measure + "\n  " + strings.Join(r.notes, "\n  ") + "\n"
		}
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	_, err := fmt.Fprint(table, lines)
	return errors.Join(err, table.Flush())
}

// scaled returns this run's share of a full-size number.
func (b *bench) scaled(full int) int {
	return max(1, int(float64(full)*b.scale))
}

// idle leaves the servers alone for a while.
func (b *bench) idle(ctx context.Context) error { return pause(ctx, b.rest) }

func pause(ctx context.Context, duration time.Duration) error {
	select {
	case <-time.After(duration):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
