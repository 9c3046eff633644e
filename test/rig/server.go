package rig

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"time"
)

const (
	startTimeout = 3 * time.Minute
	stopTimeout  = time.Minute
)

// Server is a process that can be stopped and started again, with the same arguments and data.
type Server struct {
	name    string
	program string
	args    []string
	env     []string
	logPath string
	ready   func(context.Context) error

	mu      sync.Mutex
	runs    []*run
	startup time.Duration
}

// run is one life of a Server.
type run struct {
	process *os.Process
	exited  chan struct{}
	// How it ended, and its processor time; read after exited is closed.
	err  error
	used time.Duration
}

func (r *Rig) newServer(dir, name, program string, args []string, ready func(context.Context) error) *Server {
	s := &Server{name: name, program: program, args: args, env: r.Env(""), logPath: filepath.Join(dir, name+".log"), ready: ready}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.servers = append(r.servers, s)
	return s
}

// Start runs the process and waits until it is ready.
func (s *Server) Start(ctx context.Context) error {
	launched := time.Now()
	run, err := s.launch()
	if err != nil {
		return fmt.Errorf("starting %s: %w", s.name, err)
	}
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	for {
		if err = s.ready(ctx); err == nil {
			s.mu.Lock()
			defer s.mu.Unlock()
			s.startup = time.Since(launched)
			return nil
		}
		select {
		case <-run.exited:
			return fmt.Errorf("%s ended (%w) before it was ready:\n%s", s.name, run.err, s.LogTail())
		case <-ctx.Done():
			s.Kill()
			return fmt.Errorf("%s did not become ready: %w\n%s", s.name, err, s.LogTail())
		case <-time.After(min(max(time.Since(launched)/50, 10*time.Millisecond), 50*time.Millisecond)):
		}
	}
}

// Startup returns how long the last Start took. That asks every 10 ms, or every fiftieth of the time so far
// up to 50 ms, and may be late by as much.
func (s *Server) Startup() time.Duration {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.startup
}

func (s *Server) launch() (*run, error) {
	log, err := os.OpenFile(s.logPath, os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	if err != nil {
		return nil, err
	}
	defer func() { _ = log.Close() }()
	// The process outlives whatever context asked for it.
	cmd := exec.CommandContext(context.Background(), s.program, s.args...)
	cmd.Env, cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = s.env, log, log, dieWithParent()
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	started := &run{process: cmd.Process, exited: make(chan struct{})}
	go func() {
		started.err = cmd.Wait()
		started.used = cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
		close(started.exited)
	}()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.runs = append(s.runs, started)
	return started, nil
}

// Stop sends SIGTERM and waits. It fails unless the process ends by itself, with status 0.
func (s *Server) Stop() error {
	run := s.current()
	if err := run.process.Signal(syscall.SIGTERM); err != nil {
		return fmt.Errorf("stopping %s: %w", s.name, err)
	}
	select {
	case <-run.exited:
		if run.err != nil {
			return fmt.Errorf("%s ended badly: %w\n%s", s.name, run.err, s.LogTail())
		}
		return nil
	case <-time.After(stopTimeout):
		s.Kill()
		return fmt.Errorf("%s was still running %s after SIGTERM:\n%s", s.name, stopTimeout, s.LogTail())
	}
}

// Kill ends the process at once, if it is running, and waits until it is gone.
func (s *Server) Kill() {
	if run := s.current(); run != nil {
		_ = run.process.Kill() // fails only if the process has ended
		<-run.exited
	}
}

// Process returns the running process, for its ID and for signals.
func (s *Server) Process() *os.Process {
	return s.current().process
}

// Log returns all that the server has written to stdout and stderr, over all its starts.
func (s *Server) Log() string {
	log, err := os.ReadFile(s.logPath)
	if err != nil {
		return err.Error()
	}
	return string(log)
}

// LogTail returns the last lines of Log.
func (s *Server) LogTail() string {
	lines := strings.Split(s.Log(), "\n")
	return strings.Join(lines[max(0, len(lines)-30):], "\n")
}

// current returns the latest run, or nil before the first start.
func (s *Server) current() *run {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.runs) == 0 {
		return nil
	}
	return s.runs[len(s.runs)-1]
}
