package main

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
)

const (
	createsPerRound = 2000
	getsPerRound    = 8000
	listsPerRound   = 1000
	// listLength is how many objects lie in the namespace that gets and lists read.
	listLength = 100
	// Each of watchers sees each of watchedPerRound creates.
	watchers        = 50
	watchedPerRound = 1000

	// An object's name is namePrefix and a number of nameDigits, which a watcher finds without decoding.
	namePrefix = "object-"
	nameDigits = 6
)

func objectName(i int) string { return fmt.Sprintf("%s%0*d", namePrefix, nameDigits, i) }

// burst is one round of requests: what it cost, and how long each took, in order of that.
type burst struct {
	cost
	delays []time.Duration
}

func (r burst) rate() float64 { return float64(len(r.delays)) / r.seconds() }

func (r burst) p99() float64 { return percentile(r.delays, 99) }

// percentile returns one of some sorted delays, in milliseconds.
func percentile(delays []time.Duration, percent int) float64 {
	return delays[(len(delays)-1)*percent/100].Seconds() * 1000
}

// verb is one way to load a server. It gets a namespace that is new and empty.
type verb struct {
	name string
	run  func(b *bench, ctx context.Context, at endpoint, k kind, namespace string) (burst, error)
}

var (
	createVerb = verb{"creates", (*bench).creates}
	readVerbs  = []verb{{"gets", (*bench).gets}, {"lists", (*bench).lists}, {"watch events", (*bench).watches}}
	allVerbs   = append([]verb{createVerb}, readVerbs...)
)

// burstOf times each of some requests, which all clients share.
func (b *bench) burstOf(ctx context.Context, count int, request func(ctx context.Context, i int) error) (burst, error) {
	delays := make([]time.Duration, count)
	spent, err := b.costOf(func() error {
		return inParallel(ctx, count, func(ctx context.Context, i int) (err error) {
			delays[i], err = timed(func() error { return request(ctx, i) })
			return err
		})
	})
	slices.Sort(delays)
	return burst{spent, delays}, err
}

func (b *bench) creates(ctx context.Context, at endpoint, k kind, namespace string) (burst, error) {
	return b.burstOf(ctx, b.scaled(createsPerRound), func(ctx context.Context, i int) error { return at.create(ctx, k, namespace, objectName(i)) })
}

func fill(ctx context.Context, at endpoint, k kind, namespace string) error {
	return inParallel(ctx, listLength, func(ctx context.Context, i int) error { return at.create(ctx, k, namespace, objectName(i)) })
}

func (b *bench) gets(ctx context.Context, at endpoint, k kind, namespace string) (burst, error) {
	if err := fill(ctx, at, k, namespace); err != nil {
		return burst{}, err
	}
	return b.burstOf(ctx, b.scaled(getsPerRound), func(ctx context.Context, i int) error {
		return at.call(ctx, http.MethodGet, k.in(namespace)+"/"+objectName(i%listLength), k.format, nil, 1)
	})
}

func (b *bench) lists(ctx context.Context, at endpoint, k kind, namespace string) (burst, error) {
	if err := fill(ctx, at, k, namespace); err != nil {
		return burst{}, err
	}
	return b.burstOf(ctx, b.scaled(listsPerRound), func(ctx context.Context, _ int) error {
		return at.call(ctx, http.MethodGet, k.in(namespace), k.format, nil, listLength)
	})
}

// watches times each event, from when its create was sent until a watcher has it.
func (b *bench) watches(ctx context.Context, at endpoint, k kind, namespace string) (burst, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	count, start := b.scaled(watchedPerRound), time.Now()
	sent, delays := make([]atomic.Int64, count), make([]time.Duration, watchers*count)
	group, ctx := errgroup.WithContext(ctx)
	for own := range slices.Chunk(delays, count) {
		events, err := at.open(ctx, http.MethodGet, k.in(namespace)+"?watch=true", k.format, nil)
		if err != nil {
			return burst{}, err
		}
		group.Go(func() error {
			defer func() { _ = events.Close() }()
			return awaitObjects(events, count, func(i int) { own[i] = time.Since(start) - time.Duration(sent[i].Load()) })
		})
	}
	spent, err := b.costOf(func() error {
		group.Go(func() error {
			return inParallel(ctx, count, func(ctx context.Context, i int) error {
				sent[i].Store(int64(time.Since(start)))
				return at.create(ctx, k, namespace, objectName(i))
			})
		})
		return group.Wait()
	})
	slices.Sort(delays)
	return burst{spent, delays}, err
}

// awaitObjects reads a watch until it has named each of count objects, and reports each one's number once.
func awaitObjects(events io.Reader, count int, seen func(i int)) error {
	names := bufio.NewScanner(events)
	names.Split(func(data []byte, _ bool) (int, []byte, error) {
		before, rest, found := bytes.Cut(data, []byte(namePrefix))
		if !found || len(rest) < nameDigits {
			return 0, nil, nil
		}
		return len(before) + len(namePrefix) + nameDigits, rest[:nameDigits], nil
	})
	had := make([]bool, count)
	for missing := count; missing > 0; missing-- {
		if !names.Scan() {
			return fmt.Errorf("a watch ended %d events early: %w", missing, cmp.Or(names.Err(), io.EOF))
		}
		i, err := strconv.Atoi(names.Text())
		if err != nil || i >= count || had[i] {
			return fmt.Errorf("a watch showed %s%s twice, or without its creation", namePrefix, names.Text())
		}
		had[i] = true
		seen(i)
	}
	return nil
}
