// Package datadir guards a hub's data directory: one server at a time, and only a format that it can read.
//
//	format            the version of everything below
//	lock              held while a server runs
//	pki/              certificate authorities and keys
//	etcd/             the embedded etcd, if there is no external one
//	admin.kubeconfig  credentials of the hub's administrator
package datadir

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"go.etcd.io/etcd/client/pkg/v3/fileutil"
	"go.etcd.io/etcd/pkg/v3/ioutil"

	"github.com/atoll-dev/atoll/internal/store"
)

// Dir is a data directory that this process holds.
type Dir struct {
	path string
	lock *fileutil.LockedFile
}

// Open creates a data directory or takes over an existing one.
func Open(path string) (*Dir, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(path, 0o700); err != nil {
		return nil, fmt.Errorf("creating the data directory: %w", err)
	}
	if err := checkFormat(path); err != nil {
		return nil, err
	}
	lock, err := fileutil.TryLockFile(filepath.Join(path, "lock"), os.O_WRONLY|os.O_CREATE, 0o600)
	if errors.Is(err, fileutil.ErrLocked) {
		return nil, fmt.Errorf("data directory %s is already in use by another atoll server; stop that one, or choose another --data-dir", path)
	}
	if err != nil {
		return nil, fmt.Errorf("locking the data directory: %w", err)
	}
	return &Dir{path: path, lock: lock}, nil
}

// Close lets another server use the directory.
func (d *Dir) Close() error { return d.lock.Close() }

// PKI returns the directory of the certificates and keys.
func (d *Dir) PKI() string { return filepath.Join(d.path, "pki") }

// Etcd returns the directory of the embedded etcd.
func (d *Dir) Etcd() string { return filepath.Join(d.path, "etcd") }

// Kubeconfig returns the path of the administrator's kubeconfig.
func (d *Dir) Kubeconfig() string { return filepath.Join(d.path, "admin.kubeconfig") }

// checkFormat refuses a directory that a later release has written.
func checkFormat(dir string) error {
	content, err := os.ReadFile(filepath.Join(dir, "format"))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	found := strings.TrimSpace(string(content))
	if format, err := strconv.Atoi(found); err != nil || format < 1 || format > store.Format {
		return fmt.Errorf("data directory %s has format %q, and this Atoll reads formats up to %d; use the release that wrote it, or a later one", dir, found, store.Format)
	}
	return nil
}

// NoteFormat marks the directory as having this build's format, which earlier releases refuse.
func (d *Dir) NoteFormat() error {
	file, current := filepath.Join(d.path, "format"), strconv.Itoa(store.Format)+"\n"
	// A hub must start on a full disk.
	if content, _ := os.ReadFile(file); string(content) == current {
		return nil
	}
	return WriteFile(file, []byte(current))
}

// WriteFile replaces a file that only its owner may read. A crash leaves the old content or the new.
func WriteFile(path string, content []byte) error {
	temporary := path + ".new"
	if err := ioutil.WriteAndSyncFile(temporary, content, 0o600); err != nil {
		return err
	}
	return os.Rename(temporary, path)
}
