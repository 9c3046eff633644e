package main

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"github.com/atoll-dev/atoll/internal/cli/workspace"
)

const (
	flooders = 200
	// Each tenant has this many ConfigMaps, which its requests get, update and list.
	floodedObjects = 100
	// The quiet tenant makes so many requests in a round, at this rate.
	probesPerRound, probesPerSecond = 1000, 100
)

// lodger is a tenant with no rights beyond its workspace, and a connection of its own.
type lodger struct {
	http *http.Client
	url  string
}

func (h *hub) addLodger(ctx context.Context, name string) (*lodger, error) {
	if _, err := workspace.Create(ctx, h.root, name, "", patience); err != nil {
		return nil, err
	}
	w, err := h.root.At("root:" + name)
	if err != nil {
		return nil, err
	}
	const own = metav1.NamespaceDefault
	if _, err := w.Kube.RbacV1().RoleBindings(own).Create(ctx, &rbacv1.RoleBinding{
		ObjectMeta: metav1.ObjectMeta{Name: "edit"}, RoleRef: rbacv1.RoleRef{Kind: "ClusterRole", Name: "edit"},
		Subjects: []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Namespace: own, Name: "default"}},
	}, metav1.CreateOptions{}); err != nil {
		return nil, err
	}
	token, err := w.Kube.CoreV1().ServiceAccounts(own).CreateToken(ctx, "default", &authenticationv1.TokenRequest{}, metav1.CreateOptions{})
	if err != nil {
		return nil, err
	}
	config := rest.AnonymousClientConfig(w.Config)
	// A configuration with a proxy function shares no connection.
	config.BearerToken, config.Proxy = token.Status.Token, http.ProxyURL(nil)
	l := &lodger{url: w.URL() + "/api/v1/namespaces/" + own + "/configmaps"}
	if l.http, err = rest.HTTPClientFor(config); err != nil {
		return nil, err
	}
	return l, inParallel(ctx, floodedObjects, func(ctx context.Context, i int) error {
		_, err := w.Kube.CoreV1().ConfigMaps(own).Create(ctx, &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint("c-", i)}, Data: payload}, metav1.CreateOptions{})
		return err
	})
}

// request makes the nth request of a mix: of ten, one lists, four update and five get. It decodes nothing, and retries nothing.
func (l *lodger) request(ctx context.Context, n int) (status int, err error) {
	method, url, body := http.MethodGet, fmt.Sprint(l.url, "/c-", n%floodedObjects), ""
	switch {
	case n%10 == 0:
		url = l.url
	case n%2 == 0:
		method, body = http.MethodPatch, fmt.Sprintf(`{"data": {"at": "%d"}}`, time.Now().UnixNano())
	}
	request, err := http.NewRequestWithContext(ctx, method, url, strings.NewReader(body))
	if err != nil {
		return 0, err
	}
	request.Header.Set("Content-Type", "application/merge-patch+json")
	response, err := l.http.Do(request)
	if err != nil {
		return 0, err
	}
	defer response.Body.Close()
	_, err = io.Copy(io.Discard, response.Body)
	return response.StatusCode, err
}

// p99 returns the 99th percentile of the time of some requests, one after another, all of which must succeed.
func (l *lodger) p99(ctx context.Context, count int) (time.Duration, error) {
	pace, times := rate.NewLimiter(probesPerSecond, 1), make([]time.Duration, count)
	for n := range times {
		if err := pace.Wait(ctx); err != nil {
			return 0, err
		}
		began := time.Now()
		status, err := l.request(ctx, n)
		if times[n] = time.Since(began); err != nil {
			return 0, err
		}
		if status != http.StatusOK {
			return 0, fmt.Errorf("the quiet tenant was answered %d", status)
		}
	}
	slices.Sort(times)
	return times[count*99/100], nil
}

// flood keeps many requests in flight until stop is called, which returns how many were served each second.
func (l *lodger) flood(ctx context.Context) (stop func() float64) {
	ctx, cancel := context.WithCancel(ctx)
	var running sync.WaitGroup
	var sent, served atomic.Int64
	began := time.Now()
	for range flooders {
		running.Go(func() {
			for ctx.Err() == nil {
				if status, _ := l.request(ctx, int(sent.Add(1))); status == http.StatusOK {
					served.Add(1)
				}
			}
		})
	}
	return func() float64 {
		cancel()
		running.Wait()
		return float64(served.Load()) / time.Since(began).Seconds()
	}
}

// measureFlood compares one tenant's slowest requests beside another's flood with the same on a quiet hub.
func (b *bench) measureFlood(ctx context.Context) ([]row, error) {
	hub, err := b.startHub(ctx)
	if err != nil {
		return nil, err
	}
	defer hub.Kill()
	quiet, err := hub.addLodger(ctx, "quiet")
	if err != nil {
		return nil, err
	}
	loud, err := hub.addLodger(ctx, "loud")
	if err != nil {
		return nil, err
	}
	var served float64
	alone := func(ctx context.Context, _ string) (time.Duration, error) {
		return quiet.p99(ctx, b.scaled(probesPerRound))
	}
	times, err := b.race(ctx, alone, func(ctx context.Context, _ string) (time.Duration, error) {
		stop := loud.flood(ctx)
		defer func() { served = stop() }()
		return alone(ctx, "")
	})
	if err != nil {
		return nil, err
	}
	ratio := times[1].Seconds() / times[0].Seconds()
	return []row{{
		measure:  fmt.Sprintf("A tenant's p99 beside another's %d clients, served at %.0f/s", flooders, served),
		atoll:    fmt.Sprintf("%.1f ms", times[1].Seconds()*1000),
		baseline: fmt.Sprintf("%.1f ms alone", times[0].Seconds()*1000),
		result:   fmt.Sprintf("%.2fx", ratio),
		target:   "<= 3x",
		met:      ratio <= 3 && served > 0,
	}}, nil
}
