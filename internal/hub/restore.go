package hub

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/atoll-dev/atoll/internal/archive"
	"github.com/atoll-dev/atoll/internal/hub/datadir"
	"github.com/atoll-dev/atoll/internal/hub/pki"
	"github.com/atoll-dev/atoll/internal/store"
)

// Restore makes a data directory, and the etcd behind it, hold the hub of a backup. It reads the whole backup
// before it writes anything, and replaces neither another hub's keys nor any hub's data.
func Restore(ctx context.Context, file *os.File, dataDir string, target EtcdOptions) (archive.Header, error) {
	header, state, err := verify(file)
	if err != nil {
		return header, fmt.Errorf("%s: %w; nothing was written", file.Name(), err)
	}
	dir, err := datadir.Open(dataDir)
	if err != nil {
		return header, err
	}
	defer dir.Close()
	present, err := pki.Files(dir.PKI())
	if err != nil {
		return header, err
	}
	if len(present) > 0 && !bytes.Equal(present[pki.EncryptionKeyFile], header.Keys[pki.EncryptionKeyFile]) {
		return header, fmt.Errorf("%s holds another hub's keys; choose an empty --data-dir", dir.PKI())
	}
	backend, err := target.open(ctx, dir)
	if err != nil {
		return header, err
	}
	defer backend.Close()
	if _, err := file.Seek(0, io.SeekStart); err != nil {
		return header, err
	}
	_, entries, err := archive.Read(file, archive.Backup)
	if err == nil {
		err = store.Restore(ctx, backend.Client, state, entries, func() error { return errors.Join(pki.AddFiles(dir.PKI(), header.Keys), dir.NoteFormat()) })
	}
	if errors.Is(err, store.ErrOccupied) && backend.Embedded() {
		err = fmt.Errorf("%s already holds a hub; move it away, or choose an empty --data-dir", dataDir)
	}
	return header, err
}

func verify(file io.Reader) (header archive.Header, state store.State, err error) {
	if header, err = archive.Verify(file, archive.Backup); err != nil {
		return header, state, err
	}
	if header.Format > store.Format {
		return header, state, fmt.Errorf("it has format %d, and this Atoll reads formats up to %d; use the release that wrote it, or a later one", header.Format, store.Format)
	}
	return header, state, json.Unmarshal(header.Store, &state)
}
