// Package archive is the file format of backups and exported workspaces: lines of JSON in one gzip stream, a Header
// and then an Entry for each object, oldest first. The header's count and gzip's checksum show that a file is whole.
package archive

import (
	"bufio"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"time"
)

// The routes by which a hub gives and takes archives.
const (
	BackupPath = "/atoll/backup"
	ExportPath = "/atoll/export"
	ImportPath = "/atoll/import"
)

// maxLine is room for the largest value that etcd takes, in base64.
const maxLine = 4 << 20

// Kind tells what an archive holds.
type Kind string

// The kinds of archive.
const (
	Backup Kind = "backup of a hub"
	Export Kind = "exported workspace"
)

// Header describes an archive.
type Header struct {
	Kind Kind `json:"atoll"`
	// Format is that of the store which wrote the entries.
	Format  int       `json:"format"`
	Taken   time.Time `json:"taken"`
	Entries int       `json:"entries"`
	// Store and Keys, the files of pki/, are set in a backup.
	Store json.RawMessage   `json:"store,omitempty"`
	Keys  map[string][]byte `json:"keys,omitempty"`
	// Type is the WorkspaceType of an exported workspace.
	Type string `json:"type,omitempty"`
}

// Entry is one key of the store.
type Entry struct {
	Key   string `json:"key"`
	Value []byte `json:"value"`
}

// Write writes an archive. If it fails, no reader takes what it has written for a whole one.
func Write(w io.Writer, header Header, entry func(i int) (Entry, error)) error {
	compressed := gzip.NewWriter(w)
	lines := json.NewEncoder(compressed)
	if err := lines.Encode(header); err != nil {
		return err
	}
	for i := range header.Entries {
		next, err := entry(i)
		if err == nil {
			err = lines.Encode(next)
		}
		if err != nil {
			return err
		}
	}
	return compressed.Close()
}

// Read returns the header of an archive of some kind, and its entries. These end with an error unless it is whole.
func Read(r io.Reader, kind Kind) (Header, iter.Seq2[Entry, error], error) {
	var header Header
	uncompressed, err := gzip.NewReader(r)
	if err != nil {
		return header, nil, fmt.Errorf("it is no %s: %w", kind, err)
	}
	lines := bufio.NewScanner(uncompressed)
	lines.Buffer(nil, maxLine)
	switch {
	case !lines.Scan() || json.Unmarshal(lines.Bytes(), &header) != nil || header.Kind == "":
		return header, nil, fmt.Errorf("it is no %s, or is damaged", kind)
	case header.Kind != kind:
		return header, nil, fmt.Errorf("it holds %q, not %q", header.Kind, kind)
	}
	return header, func(yield func(Entry, error) bool) {
		var count int
		var err error
		for err == nil && lines.Scan() {
			var entry Entry
			if err = json.Unmarshal(lines.Bytes(), &entry); err == nil {
				if count++; !yield(entry, nil) {
					return
				}
			}
		}
		if err = errors.Join(lines.Err(), err); err != nil {
			yield(Entry{}, fmt.Errorf("it is damaged or cut short, after %d of %d objects: %w", count, header.Entries, err))
		} else if count != header.Entries {
			yield(Entry{}, fmt.Errorf("it is damaged: it has %d objects and should have %d", count, header.Entries))
		}
	}, nil
}

// Verify reads all of an archive, and returns its header if it is whole.
func Verify(r io.Reader, kind Kind) (Header, error) {
	header, entries, err := Read(r, kind)
	if err != nil {
		return header, err
	}
	for _, err := range entries {
		if err != nil {
			return header, err
		}
	}
	return header, nil
}
