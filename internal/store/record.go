package store

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	clientv3 "go.etcd.io/etcd/client/v3"
	"k8s.io/apimachinery/pkg/util/uuid"
)

// Format is the version of the key layout and the encodings that this build writes. It reads every earlier one:
// format 1 had no encrypted value and no offset.
const Format = 2

// hubKey holds a hubRecord.
const hubKey = KeyPrefix + "hub"

// ErrUnreachable is why Open fails while etcd does not answer.
var ErrUnreachable = errors.New("etcd does not answer")

type hubRecord struct {
	ID     string `json:"id"`
	Format int    `json:"format"`
	KeyID  string `json:"keyID,omitempty"`
	// Offset is added to each of etcd's revisions. It keeps those of a restored hub above all that clients have seen.
	Offset int64 `json:"offset,omitempty"`
	// Restoring is set until a restore has written every key.
	Restoring bool `json:"restoring,omitempty"`
}

// readRecord returns the hub's record and its revision in etcd, which is 0 if there is none.
func readRecord(ctx context.Context, etcd *clientv3.Client) (record hubRecord, revision int64, err error) {
	ctx, cancel := context.WithTimeout(ctx, etcdTimeout)
	defer cancel()
	response, err := etcd.Get(ctx, hubKey)
	if err != nil {
		return record, 0, fmt.Errorf("%w: %w", ErrUnreachable, err)
	}
	if len(response.Kvs) == 0 {
		return record, 0, nil
	}
	if err := json.Unmarshal(response.Kvs[0].Value, &record); err != nil {
		return record, 0, fmt.Errorf("etcd key %s was not written by Atoll: %w", hubKey, err)
	}
	return record, response.Kvs[0].ModRevision, nil
}

// write stores the record if etcd's still has that revision, and returns the new one, or else ErrChanged.
func (r hubRecord) write(ctx context.Context, etcd *clientv3.Client, revision int64) (int64, error) {
	ctx, cancel := context.WithTimeout(ctx, etcdTimeout)
	defer cancel()
	encoded, err := json.Marshal(r)
	if err != nil {
		return 0, err
	}
	response, err := etcd.Txn(ctx).If(clientv3.Compare(clientv3.ModRevision(hubKey), "=", revision)).Then(clientv3.OpPut(hubKey, string(encoded))).Commit()
	if err != nil {
		return 0, fmt.Errorf("writing to etcd: %w", err)
	}
	if !response.Succeeded {
		return 0, ErrChanged
	}
	return response.Header.Revision, nil
}

// identify reads the hub's record. It writes one if etcd has none, or one of an earlier format.
func (s *Store) identify(ctx context.Context) error {
	record, revision, err := readRecord(ctx, s.etcd)
	switch {
	case err != nil:
		return err
	case record.Format > Format:
		return fmt.Errorf("etcd holds data of format %d, and this Atoll reads formats up to %d; use the release that wrote it, or a later one", record.Format, Format)
	case record.Restoring:
		return errors.New(`etcd holds part of a backup; run "atoll restore" again`)
	case record.Format == Format && record.KeyID != s.options.KeyID:
		return errors.New("etcd holds the data of a hub that has other keys; put a copy of that hub's pki/ in the data directory")
	case record.Format == Format:
		s.record = record
		return nil
	case revision == 0:
		record.ID = string(uuid.NewUUID())
	}
	record.Format, record.KeyID = Format, s.options.KeyID
	if _, err := record.write(ctx, s.etcd, revision); err != nil && !errors.Is(err, ErrChanged) {
		return err
	}
	return s.identify(ctx)
}

// fromEtcd turns a revision of etcd into the store's.
func (s *Store) fromEtcd(revision int64) int64 { return revision + s.record.Offset }

// inEtcd is the reverse. 0, which stands for no object, stays 0.
func (s *Store) inEtcd(revision int64) int64 {
	if revision == 0 {
		return 0
	}
	return revision - s.record.Offset
}
