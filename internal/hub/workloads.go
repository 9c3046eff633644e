package hub

import "github.com/atoll-dev/atoll/internal/kube/workloads"

func (w *wiring) addWorkloads() { workloads.Register(w.Runtime) }
