package credentials

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	credentialsv1 "github.com/atoll-dev/atoll/api/credentials/v1alpha1"
)

func FuzzARootFileGivesWholeCredentialsOrNone(f *testing.F) {
	for _, seed := range []string{
		"[default]\naws_access_key_id = id\naws_secret_access_key = key", "[profile default]\naws_access_key_id =", "Access key ID,Secret access key\r\nid, key\r\n", "Access key ID\n\"",
		`{"clientId": "a", "clientSecret": "b", "tenantId": "c", "subscriptionId": " d"}`, `{"clientId": `, "\xff\xfe[", "",
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, content []byte) {
		for _, file := range []struct {
			name     string
			platform credentialsv1.Platform
			keys     int
		}{{"credentials", credentialsv1.AWS, 2}, {"key.csv", credentialsv1.AWS, 2}, {"principal.json", credentialsv1.Azure, 4}} {
			path := filepath.Join(t.TempDir(), file.name)
			if err := os.WriteFile(path, content, 0o600); err != nil {
				t.Fatal(err)
			}
			data, err := ReadRoot(file.platform, path, "default")
			if err == nil && len(data) < file.keys {
				t.Errorf("as %s it gives only %q", file.name, data)
			}
			for key, value := range data {
				if err != nil || len(value) == 0 || len(bytes.TrimSpace(value)) != len(value) {
					t.Errorf("as %s it gives %s = %q, %v", file.name, key, value, err)
				}
			}
		}
	})
}
