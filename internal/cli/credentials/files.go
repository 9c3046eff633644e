package credentials

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"gopkg.in/ini.v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/cli-runtime/pkg/resource"

	requestv1 "github.com/atoll-dev/atoll/api/cloudcredential/v1"
	credentialsv1 "github.com/atoll-dev/atoll/api/credentials/v1alpha1"
)

// ReadRequests returns the requests in files or folders of manifests, read as kubectl reads them. Other
// objects are passed over. A request without a namespace gets the given one.
func ReadRequests(paths []string, namespace string) ([]requestv1.CredentialsRequest, error) {
	infos, err := resource.NewLocalBuilder().Unstructured().FilenameParam(false, &resource.FilenameOptions{Filenames: paths}).Flatten().Do().Infos()
	if err != nil {
		return nil, err
	}
	var requests []requestv1.CredentialsRequest
	for _, info := range infos {
		object, ok := info.Object.(*unstructured.Unstructured)
		if !ok || object.GetKind() != requestv1.RequestKind.Kind {
			continue
		}
		if object.GroupVersionKind() != requestv1.RequestKind {
			return nil, fmt.Errorf("%s: %s has the apiVersion %q, not %s", info.Source, object.GetName(), object.GetAPIVersion(), requestv1.SchemeGroupVersion)
		}
		var request requestv1.CredentialsRequest
		if err := runtime.DefaultUnstructuredConverter.FromUnstructuredWithValidation(object.Object, &request, true); err != nil {
			return nil, fmt.Errorf("%s: %s: %w", info.Source, object.GetName(), err)
		}
		request.Namespace = cmp.Or(request.Namespace, namespace)
		requests = append(requests, request)
	}
	if len(requests) == 0 {
		return nil, fmt.Errorf("there is no CredentialsRequest in %s", strings.Join(paths, " or "))
	}
	return requests, nil
}

// ReadRoot returns the content of a root Secret from the file in which a platform's tools save
// credentials. No error repeats any of the file.
func ReadRoot(platform credentialsv1.Platform, path, profile string) (map[string][]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(unicode.UTF8.NewDecoder())), corev1.MaxSecretSize+1))
	if err != nil {
		return nil, err
	}
	if len(text) > corev1.MaxSecretSize {
		return nil, fmt.Errorf("%s is larger than the 1 MiB that a Secret holds", path)
	}
	var data map[string][]byte
	switch platform {
	case credentialsv1.AWS:
		if strings.EqualFold(filepath.Ext(path), ".csv") {
			data, err = readAWSDownload(text)
		} else {
			data, err = readAWSProfile(text, profile)
		}
	case credentialsv1.GCP:
		data, err = map[string][]byte{"service_account.json": text}, readJSON(text, &struct{}{})
	case credentialsv1.Azure:
		data, err = readAzurePrincipal(text)
	case credentialsv1.OpenStack:
		data = map[string][]byte{"clouds.yaml": text}
	case credentialsv1.Kubevirt:
		data = map[string][]byte{"kubeconfig": text}
	default:
		err = fmt.Errorf("%s has no file of credentials; create the root Secret with kubectl, and name it with --secret", platform)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return data, nil
}

func readAWSProfile(text []byte, profile string) (map[string][]byte, error) {
	file, err := ini.LoadSources(ini.LoadOptions{InsensitiveKeys: true, AllowNestedValues: true, SpaceBeforeInlineComment: true}, text)
	if err != nil {
		return nil, errors.New("it is not an AWS credentials file, whose lines are [profile] or key = value; the console's download must end in .csv")
	}
	var profiles []string
	for _, section := range file.Sections() {
		name := strings.TrimSpace(strings.TrimPrefix(strings.TrimSpace(section.Name()), "profile "))
		switch {
		case !section.HasKey("aws_access_key_id"):
		case name != profile:
			profiles = append(profiles, name)
		case section.Key("aws_session_token").Value() != "":
			return nil, fmt.Errorf("the profile %s has temporary credentials, which would expire; use an IAM user's access key", profile)
		default:
			return required(map[string]string{
				"aws_access_key_id": section.Key("aws_access_key_id").Value(), "aws_secret_access_key": section.Key("aws_secret_access_key").Value(),
			})
		}
	}
	if profiles = slices.DeleteFunc(profiles, func(name string) bool { return name == ini.DefaultSection }); len(profiles) > 0 {
		return nil, fmt.Errorf("it has no access key in the profile %s; choose one of %s with --profile", profile, strings.Join(profiles, ", "))
	}
	return nil, fmt.Errorf("it has no aws_access_key_id under [%s]", profile)
}

// readAWSDownload reads the file that the AWS console offers for a new access key.
func readAWSDownload(text []byte) (map[string][]byte, error) {
	rows, err := csv.NewReader(bytes.NewReader(text)).ReadAll()
	if err != nil {
		return nil, err
	}
	rows = slices.DeleteFunc(rows, func(row []string) bool { return strings.TrimSpace(strings.Join(row, "")) == "" })
	column := func(name string) int {
		return slices.IndexFunc(rows[0], func(header string) bool { return strings.EqualFold(strings.TrimSpace(header), name) })
	}
	if len(rows) != 2 || column("Access key ID") < 0 || column("Secret access key") < 0 {
		return nil, errors.New(`it must be as the AWS console saves it: the columns "Access key ID" and "Secret access key", a comma between them, and one row of values`)
	}
	return required(map[string]string{"aws_access_key_id": rows[1][column("Access key ID")], "aws_secret_access_key": rows[1][column("Secret access key")]})
}

// readAzurePrincipal reads osServicePrincipal.json, or the output of "az ad sp create-for-rbac --json-auth".
func readAzurePrincipal(text []byte) (map[string][]byte, error) {
	var principal struct{ ClientID, ClientSecret, TenantID, SubscriptionID string }
	if err := readJSON(text, &principal); err != nil {
		return nil, err
	}
	data, err := required(map[string]string{
		"azure_client_id": principal.ClientID, "azure_client_secret": principal.ClientSecret,
		"azure_tenant_id": principal.TenantID, "azure_subscription_id": principal.SubscriptionID,
	})
	if err != nil {
		return nil, fmt.Errorf("%w; the file needs clientId, clientSecret, tenantId and subscriptionId", err)
	}
	return data, nil
}

func readJSON(text []byte, into any) error {
	err := json.Unmarshal(text, into)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return fmt.Errorf("line %d is not valid JSON", bytes.Count(text[:syntax.Offset], []byte("\n"))+1)
	}
	if err != nil {
		return errors.New("it must hold one JSON object, whose values are text")
	}
	return nil
}

func required(values map[string]string) (map[string][]byte, error) {
	data := map[string][]byte{}
	for _, key := range slices.Sorted(maps.Keys(values)) {
		if data[key] = []byte(strings.TrimSpace(values[key])); len(data[key]) == 0 {
			return nil, fmt.Errorf("it has no value for %s", key)
		}
	}
	return data, nil
}
