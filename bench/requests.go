package main

import (
	"context"
	"fmt"
	"log"
	"strings"
	"time"

	"k8s.io/client-go/kubernetes"

	"github.com/atoll-dev/atoll/test/rig"
)

// comparison is a workspace and its baseline, under the same requests.
type comparison struct {
	hub               *hub
	subject, baseline endpoint
	// setting follows the name of each measure.
	setting, baselineName string
	// share is how much of the baseline's throughput the subject must have.
	share float64
	// boundsDelay also wants the subject's p99 within the baseline's spread, or below it.
	boundsDelay bool
}

func (b *bench) measureCreates(ctx context.Context) ([]row, error) {
	return b.besideStock(ctx, builtInKind, createVerb)
}

func (b *bench) measureReads(ctx context.Context) ([]row, error) {
	return b.besideStock(ctx, builtInKind, readVerbs...)
}

func (b *bench) measureCustom(ctx context.Context) ([]row, error) {
	return b.besideStock(ctx, customKind, allVerbs...)
}

// besideStock compares a workspace with a kube-apiserver of the same version.
func (b *bench) besideStock(ctx context.Context, k kind, verbs ...verb) ([]row, error) {
	hub, err := b.startHub(ctx)
	if err != nil {
		return nil, err
	}
	defer hub.Kill()
	stock, err := b.startMember(ctx, "stock")
	if err != nil {
		return nil, err
	}
	defer stock.Destroy()
	c := comparison{hub: hub, subject: hub.direct.child(benchWorkspace), baselineName: "kube-apiserver", share: 1.2, boundsDelay: true}
	config, err := rig.Config(stock.Kubeconfig)
	if err != nil {
		return nil, err
	}
	if c.baseline, err = newEndpoint(config); err != nil {
		return nil, err
	}
	if k.resource == customKind.resource {
		if err := defineWidgetsIn(ctx, hub.workspace.Kube, stock.api); err != nil {
			return nil, err
		}
	}
	return b.compare(ctx, c, k, verbs)
}

func defineWidgetsIn(ctx context.Context, apis ...kubernetes.Interface) error {
	for _, api := range apis {
		if err := defineWidgets(ctx, api, "note"); err != nil {
			return err
		}
	}
	// kube-apiserver holds back each create in the first five seconds of a definition.
	return pause(ctx, 5*time.Second)
}

func (b *bench) compare(ctx context.Context, c comparison, k kind, verbs []verb) ([]row, error) {
	var rows []row
	for _, v := range verbs {
		measure := k.name + " " + v.name + c.setting
		log.Print("timing: ", measure)
		against := func(at endpoint) func(context.Context, string) (burst, error) {
			return func(ctx context.Context, namespace string) (burst, error) {
				if err := at.createNamespace(ctx, namespace); err != nil {
					return burst{}, err
				}
				return v.run(b, ctx, at, k, namespace)
			}
		}
		rounds, err := inTurns(ctx, b.rounds, against(c.subject), against(c.baseline))
		if err != nil {
			return rows, fmt.Errorf("%s: %w", measure, err)
		}
		rows = append(rows, c.rows(measure, rounds[0], rounds[1])...)
		err = b.keepProcessorProfile(ctx, c.hub, strings.ReplaceAll(measure, " ", "-"), func() error {
			_, err := inTurns(ctx, b.rounds, against(c.subject))
			return err
		})
		if err != nil {
			return rows, err
		}
	}
	return rows, nil
}

func (c comparison) rows(measure string, subject, baseline []burst) []row {
	rate, baselineRate := spreadOf(subject, burst.rate), spreadOf(baseline, burst.rate)
	delay, baselineDelay := spreadOf(subject, burst.p99), spreadOf(baseline, burst.p99)
	throughput := row{
		measure: measure, atoll: rate.format(0, "/s"), baseline: baselineRate.format(0, "/s") + " " + c.baselineName,
		result: fmt.Sprintf("%.2fx", rate.median/baselineRate.median), target: fmt.Sprintf(">= %gx", c.share), met: rate.median >= c.share*baselineRate.median,
		notes: []string{
			fmt.Sprintf("%d a round; over all rounds together, %.2fx", len(subject[0].delays), total(baseline).Seconds()/total(subject).Seconds()),
			cpuNote("Atoll's round", costs(subject)), cpuNote("the baseline's round", costs(baseline)),
		},
	}
	if !c.boundsDelay {
		throughput.notes = append(throughput.notes, "p99 "+delay.format(1, " ms")+" against "+baselineDelay.format(1, " ms"))
		return []row{throughput}
	}
	return []row{throughput, {
		measure: measure + ", p99", atoll: delay.format(1, " ms"), baseline: baselineDelay.format(1, " ms") + " " + c.baselineName,
		result: fmt.Sprintf("%.2fx", delay.median/baselineDelay.median), target: "not above its spread", met: delay.median <= baselineDelay.greatest,
	}}
}

func costs(rounds []burst) []cost {
	all := make([]cost, len(rounds))
	for i, round := range rounds {
		all[i] = round.cost
	}
	return all
}

// total shows what a median hides: a collection of a large heap falls into few rounds.
func total(rounds []burst) (wall time.Duration) {
	for _, round := range rounds {
		wall += round.wall
	}
	return wall
}
