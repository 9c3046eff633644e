package etcd

import (
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"syscall"
	"time"

	"go.etcd.io/etcd/client/pkg/v3/fileutil"
)

const (
	// leastFree is what etcd needs for its next log segment, and some.
	leastFree = 96 << 20
	// ballastBytes are held in a file, and given up when the disk is full, so that deletions can still be written.
	ballastBytes = leastFree
	diskInterval = 50 * time.Millisecond
)

// disk watches the free room under an embedded etcd, which ends the process if a write fails. It is nil for an
// external one.
type disk struct {
	dir string
	// free returns the bytes that can still be written.
	free func() (int64, error)

	mu      sync.Mutex
	checked time.Time
	// ballasted is set while the ballast exists.
	ballasted, full bool
}

func newDisk(dir string) *disk {
	d := &disk{dir: dir, free: func() (int64, error) {
		var fs syscall.Statfs_t
		err := syscall.Statfs(dir, &fs)
		return int64(fs.Bavail) * int64(fs.Bsize), err //nolint:unconvert // The types differ between systems.
	}}
	_, err := os.Stat(d.ballast())
	d.ballasted = err == nil
	return d
}

func (d *disk) ballast() string { return filepath.Join(d.dir, "ballast") }

func (d *disk) shortage() string {
	if d == nil {
		return ""
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if time.Since(d.checked) > diskInterval {
		d.check()
		d.checked = time.Now()
	}
	if d.full {
		return fmt.Sprintf("the disk of its data directory is full (it keeps the last %d MiB for deletions)", (leastFree+ballastBytes)>>20)
	}
	return ""
}

// check counts the ballast as taken whether it exists or not, so that giving it up does not end the shortage.
func (d *disk) check() {
	free, err := d.free()
	if err != nil {
		return
	}
	if !d.ballasted {
		free -= ballastBytes
	}
	switch d.full = free < leastFree; {
	case d.full && d.ballasted:
		d.ballasted = os.Remove(d.ballast()) != nil
	case !d.full && !d.ballasted:
		d.ballasted = d.makeBallast() == nil
	}
}

func (d *disk) makeBallast() error {
	file, err := os.OpenFile(d.ballast(), os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	defer file.Close()
	return fileutil.Preallocate(file, ballastBytes, true)
}

// holds reports whether there is room for a file of this size besides what etcd needs.
func (d *disk) holds(bytes int64) bool {
	if d == nil {
		return true
	}
	free, err := d.free()
	return err == nil && free > bytes+leastFree/2
}
