package pki

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/atoll-dev/atoll/internal/hub/datadir"
)

// EncryptionKeyFile holds, in base64, the key under which Secrets are stored.
const EncryptionKeyFile = "encryption.key"

// lock keeps other processes that share the directory from making the same files, until unlock is called.
func lock(dir string) (unlock func() error, err error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	file, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	// Where the file system has no such lock, the first replica must start alone.
	_ = syscall.Flock(int(file.Fd()), syscall.LOCK_EX)
	return file.Close, nil
}

func encryptionKey(dir string) (key [32]byte, err error) {
	path := filepath.Join(dir, EncryptionKeyFile)
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		_, _ = rand.Read(key[:])
		return key, datadir.WriteFile(path, []byte(base64.StdEncoding.EncodeToString(key[:])+"\n"))
	}
	if err != nil {
		return key, err
	}
	decoded, err := base64.StdEncoding.DecodeString(string(text))
	if err != nil || len(decoded) != len(key) {
		return key, fmt.Errorf("%s must hold %d bytes in base64", path, len(key))
	}
	return [32]byte(decoded), nil
}

// KeyID tells this hub's keys from any other's, and gives nothing of them away.
func (p *PKI) KeyID() string {
	sum := sha256.Sum256(p.Encryption[:])
	return hex.EncodeToString(sum[:8])
}

// Files returns a directory's certificates and keys, by name.
func Files(dir string) (map[string][]byte, error) {
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	files := map[string][]byte{}
	for _, entry := range entries {
		if extension := filepath.Ext(entry.Name()); extension != ".crt" && extension != ".key" {
			continue
		}
		if files[entry.Name()], err = os.ReadFile(filepath.Join(dir, entry.Name())); err != nil {
			return nil, err
		}
	}
	return files, nil
}

// AddFiles writes those of some Files that a directory lacks.
func AddFiles(dir string, files map[string][]byte) error {
	unlock, err := lock(dir)
	if err != nil {
		return err
	}
	defer func() { _ = unlock() }()
	for name, content := range files {
		path := filepath.Join(dir, filepath.Base(name))
		if _, err := os.Stat(path); err == nil {
			continue
		}
		if err := datadir.WriteFile(path, content); err != nil {
			return err
		}
	}
	return nil
}
