package credentials

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	credentialsv1 "github.com/atoll-dev/atoll/api/credentials/v1alpha1"
)

func TestARootIsReadFromFilesAsToolsSaveThemOrRefusedWithoutItsContent(t *testing.T) {
	const key = "aws_access_key_id = ID\r\naws_secret_access_key=se/c+ret \r\n"
	for _, c := range []struct {
		platform            credentialsv1.Platform
		file, text, problem string
	}{
		{credentialsv1.AWS, "credentials", "\ufeff# mine\r\n[other]\r\naws_access_key_id = X\r\n[default]\r\n" + key, ""},
		{credentialsv1.AWS, "config", "[profile default]\n" + key + "s3 =\n  max_queue_size = 1\n", ""},
		{credentialsv1.AWS, "keys.CSV", "\ufeffAccess key ID,Secret access key\r\nID,se/c+ret\r\n", ""},
		{credentialsv1.AWS, "credentials", "[admin]\n" + key, "choose one of admin with --profile"},
		{credentialsv1.AWS, "credentials", "[default]\n" + key + "aws_session_token = t\n", "temporary credentials"},
		{credentialsv1.AWS, "credentials", "[default]\nse/c+ret\n", "not an AWS credentials file"},
		{credentialsv1.Azure, "sp.json", "\ufeff" + `{"clientId": "ID", "clientSecret": "se/c+ret", "tenantId": "t", "subscriptionId": "s"}`, ""},
		{credentialsv1.Azure, "sp.json", `{"appId": "ID", "password": "se/c+ret"}`, "needs clientId"},
		{credentialsv1.OpenStack, "clouds.yaml", strings.Repeat("#", 1<<20+1), "larger than the 1 MiB"},
		{credentialsv1.GCP, "key.json", "{\n\"private_key\": se/c+ret}", "line 2 is not valid JSON"},
	} {
		path := filepath.Join(t.TempDir(), c.file)
		if err := os.WriteFile(path, []byte(c.text), 0o600); err != nil {
			t.Fatal(err)
		}
		data, err := ReadRoot(c.platform, path, "default")
		got := string(data["aws_access_key_id"]) + string(data["azure_client_id"]) + " " + string(data["aws_secret_access_key"]) + string(data["azure_client_secret"])
		if c.problem == "" && got != "ID se/c+ret" || c.problem != "" && (err == nil || !strings.Contains(err.Error(), c.problem) || strings.Contains(err.Error(), "c+ret")) {
			t.Errorf("%.200q: got %q and the error %v", c.text, got, err)
		}
	}
}
