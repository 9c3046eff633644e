package login

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"

	"github.com/rogpeppe/go-internal/lockedfile"
)

// withCache replaces the cached token with what update makes of it. The file is locked meanwhile, so
// that two commands at once neither spend one refresh token twice nor both open a browser.
func (o Options) withCache(update func(cached Token) (Token, error)) (token Token, err error) {
	path, err := o.cacheFile()
	if err != nil {
		return token, fmt.Errorf("finding a place for tokens: %w", err)
	}
	err = lockedfile.Transform(path, func(content []byte) ([]byte, error) {
		// A file that cannot be read is like none: the user signs in again.
		_ = json.Unmarshal(content, &token)
		if token, err = update(token); err != nil {
			return nil, err
		}
		return json.Marshal(token)
	})
	return token, err
}

// cacheFile returns a file that only the user may read.
func (o Options) cacheFile() (string, error) {
	dir, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %q %q %q", o.Profile, o.Issuer, o.ClientID, o.Scopes))
	path := filepath.Join(dir, "atoll", "tokens", hex.EncodeToString(sum[:16])+".json")
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return "", err
	}
	file, err := os.OpenFile(path, os.O_CREATE|os.O_WRONLY, 0o600)
	if err != nil {
		return "", err
	}
	return path, file.Close()
}
