package rig

import (
	"os"
	"time"

	"github.com/prometheus/procfs"
)

// Client is the name under which ProcessorTimes gives the calling process.
const Client = "client"

// ProcessorTimes returns the processor time that each program has used, over all of its servers and their
// starts. It needs Linux's /proc.
func (r *Rig) ProcessorTimes() (map[string]time.Duration, error) {
	own, err := processorTime(os.Getpid())
	if err != nil {
		return nil, err
	}
	times := map[string]time.Duration{Client: own}
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, server := range r.servers {
		times[server.name] += server.ProcessorTime()
	}
	return times, nil
}

// ProcessorTime returns the processor time that the server has used, over all its starts.
func (s *Server) ProcessorTime() time.Duration {
	s.mu.Lock()
	defer s.mu.Unlock()
	var total time.Duration
	for _, run := range s.runs {
		total += run.processorTime()
	}
	return total
}

func (r *run) processorTime() time.Duration {
	select {
	case <-r.exited:
		return r.used
	default:
		used, _ := processorTime(r.process.Pid) // fails only while the process ends
		return used
	}
}

func processorTime(pid int) (time.Duration, error) {
	process, err := procfs.NewProc(pid)
	if err != nil {
		return 0, err
	}
	stat, err := process.Stat()
	return time.Duration(stat.CPUTime() * float64(time.Second)), err
}
