// Package etcd provides the etcd behind a store: one embedded in the process, or an external cluster.
package etcd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"go.etcd.io/etcd/client/pkg/v3/transport"
	clientv3 "go.etcd.io/etcd/client/v3"
	"go.etcd.io/etcd/server/v3/embed"
	"go.etcd.io/etcd/server/v3/etcdserver/api/v3client"
	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"
	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
)

// DefaultQuota is the largest database that etcd's makers recommend.
const DefaultQuota = 8 << 30

// Etcd is a client, and the server too if it is embedded.
type Etcd struct {
	Client *clientv3.Client
	server *embed.Etcd
	disk   *disk
	// fullAt is the quota that a member has nearly reached, or 0.
	fullAt atomic.Int64
	// compacted is Upkeep's.
	compacted int64
}

// Embed runs a single etcd member on a directory. It syncs every write to disk, and opens no port:
// its client calls it in process. A quota of 0 is the default.
func Embed(ctx context.Context, dir string, quota int64) (*Etcd, error) {
	room := newDisk(dir)
	// On a full disk this gives up the ballast, which etcd needs to start.
	room.shortage()
	logger, err := errorLogger()
	if err != nil {
		return nil, err
	}
	config := embed.NewConfig()
	config.Dir = dir
	config.ListenClientUrls, config.ListenPeerUrls = nil, nil
	config.QuotaBackendBytes = cmp.Or(quota, DefaultQuota)
	config.ZapLoggerBuilder = embed.NewZapLoggerBuilder(logger)
	// A lone member has nobody to wait for before it elects itself, and no follower to keep log entries for.
	config.TickMs, config.ElectionMs = 50, 250
	config.SnapshotCount, config.SnapshotCatchUpEntries = 2000, 100
	server, err := embed.StartEtcd(config)
	if err != nil {
		return nil, fmt.Errorf("starting the embedded etcd in %s: %w", dir, err)
	}
	select {
	case <-server.Server.ReadyNotify():
		return &Etcd{Client: v3client.New(server.Server), server: server, disk: room}, nil
	case <-server.Server.StopNotify():
		err = errors.New("the embedded etcd stopped while it was starting")
	case <-ctx.Done():
		err = ctx.Err()
	}
	server.Close()
	return nil, err
}

func errorLogger() (*zap.Logger, error) {
	config := zap.NewProductionConfig()
	config.Level = zap.NewAtomicLevelAt(zapcore.ErrorLevel)
	config.Encoding, config.DisableStacktrace = "console", true
	config.EncoderConfig.EncodeTime = zapcore.ISO8601TimeEncoder
	return config.Build(zap.WrapCore(func(core zapcore.Core) zapcore.Core { return withoutFalseAlarm{core} }))
}

// withoutFalseAlarm drops the error that a new etcd logs if it tries to record its version before its
// first commit. It tries again by itself.
type withoutFalseAlarm struct{ zapcore.Core }

func (c withoutFalseAlarm) Check(entry zapcore.Entry, checked *zapcore.CheckedEntry) *zapcore.CheckedEntry {
	if entry.Message == "failed to update storage version" {
		return checked
	}
	return c.Core.Check(entry, checked)
}

// External names an etcd cluster, and the files to reach it over TLS.
type External struct {
	Servers                   []string
	CAFile, CertFile, KeyFile string
}

// Connect returns a client of an external cluster. It dials on first use.
func Connect(external External) (*Etcd, error) {
	reconnect := backoff.DefaultConfig
	reconnect.MaxDelay = 2 * time.Second
	config := clientv3.Config{
		Endpoints:            external.Servers,
		DialKeepAliveTime:    10 * time.Second,
		DialKeepAliveTimeout: 5 * time.Second,
		DialOptions:          []grpc.DialOption{grpc.WithConnectParams(grpc.ConnectParams{Backoff: reconnect, MinConnectTimeout: 5 * time.Second})},
		Logger:               zap.NewNop(),
	}
	var err error
	if external.CAFile != "" || external.CertFile != "" {
		files := transport.TLSInfo{TrustedCAFile: external.CAFile, CertFile: external.CertFile, KeyFile: external.KeyFile}
		if config.TLS, err = files.ClientConfig(); err != nil {
			return nil, fmt.Errorf("loading the certificates for etcd: %w", err)
		}
	}
	client, err := clientv3.New(config)
	if err != nil {
		return nil, fmt.Errorf("connecting to etcd: %w", err)
	}
	return &Etcd{Client: client}, nil
}

// Embedded reports whether the server runs in this process.
func (e *Etcd) Embedded() bool { return e.server != nil }

// Close ends the client, and the server if it is embedded.
func (e *Etcd) Close() {
	// An in-process client reports its own cancellation here, and no other has more to say.
	_ = e.Client.Close()
	if e.server != nil {
		e.server.Close()
	}
}
