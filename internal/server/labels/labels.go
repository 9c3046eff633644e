// Package labels bounds the label values of upstream's metrics. Upstream serves one cluster, and puts the names
// of custom resources, webhooks, policies and hosts in labels. Here tenants choose those, and a series is never
// dropped. So any value that is not built in becomes "unexpected".
package labels

import (
	"net/http"
	"strconv"
	"strings"
	"sync"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	genericserver "k8s.io/apiserver/pkg/server"
	"k8s.io/component-base/metrics"
)

// byResource are the metrics with some of the labels group, version, resource and subresource.
var byResource = strings.Fields(`
	apiserver_longrunning_requests apiserver_request_aborts_total apiserver_request_body_size_bytes
	apiserver_request_duration_seconds apiserver_request_sli_duration_seconds apiserver_request_terminations_total
	apiserver_request_total apiserver_requested_deprecated_apis apiserver_response_sizes apiserver_selfrequest_total
	apiserver_watch_events_sizes apiserver_watch_events_total apiserver_watch_list_duration_seconds
	apiserver_resource_objects apiserver_resource_size_estimate_bytes apiserver_storage_objects
	apiserver_storage_decode_errors_total apiserver_storage_events_received_total apiserver_storage_list_duration_seconds
	apiserver_storage_list_evaluated_objects_total apiserver_storage_list_fetched_objects_total
	apiserver_storage_list_returned_objects_total apiserver_storage_list_total apiserver_storage_transformation_operations_total
	etcd_bookmark_counts etcd_bookmark_total etcd_request_duration_seconds etcd_request_errors_total etcd_requests_total`)

// byTenant has, for each label of which no value is built in, its metrics.
var byTenant = map[string]string{
	"name": `apiserver_admission_webhook_admission_duration_seconds apiserver_admission_webhook_fail_open_count
		apiserver_admission_webhook_rejection_count apiserver_admission_webhook_request_total
		apiserver_admission_match_condition_evaluation_errors_total apiserver_admission_match_condition_evaluation_seconds
		apiserver_admission_match_condition_exclusions_total`,
	"policy policy_binding": `apiserver_validating_admission_policy_check_total apiserver_validating_admission_policy_check_duration_seconds
		apiserver_mutating_admission_policy_check_total apiserver_mutating_admission_policy_check_duration_seconds`,
	"crd_name from_version to_version": `apiserver_crd_conversion_webhook_duration_seconds`,
	"signerName":                       `apiserver_certificates_registry_csr_requested_duration_total apiserver_certificates_registry_csr_honored_duration_total`,
	"controller_name":                  `job_controller_jobs_by_external_controller_total`,

	"statefulset_namespace statefulset_name": `statefulset_controller_statefulset_max_unavailable statefulset_controller_statefulset_unavailable_replicas`,
	"host": `rest_client_dns_resolution_duration_seconds rest_client_rate_limiter_duration_seconds rest_client_request_duration_seconds
		rest_client_request_retries_total rest_client_request_size_bytes rest_client_requests_total rest_client_response_size_bytes`,
}

// byStatus has the metrics with a status code that a tenant's webhook chose, and the label that holds it.
var byStatus = map[string]string{
	"apiserver_admission_webhook_request_total":   "code",
	"apiserver_admission_webhook_rejection_count": "rejection_code",
}

// once is there because upstream reads the lists without a lock.
var once sync.Once

// Bound sets the bounds for the whole process. It must come before the first request.
func Bound(groups []*genericserver.APIGroupInfo, definitions []*apiextensionsv1.CustomResourceDefinition) {
	once.Do(func() { metrics.SetLabelAllowList(allowLists(builtIn(groups, definitions))) })
}

// builtIn returns the values that each label of byResource may have.
func builtIn(groups []*genericserver.APIGroupInfo, definitions []*apiextensionsv1.CustomResourceDefinition) map[string]sets.Set[string] {
	// A request for no resource has its path as the subresource.
	values := map[string]sets.Set[string]{
		"group": sets.New(""), "version": sets.New(""), "resource": sets.New(""),
		"subresource": sets.New("", "/healthz", "/livez", "/readyz", "/metrics", "/version"),
	}
	add := func(group, version, path string) {
		resource, subresource, _ := strings.Cut(path, "/")
		values["group"].Insert(group)
		values["version"].Insert(version)
		values["resource"].Insert(resource)
		values["subresource"].Insert(subresource)
	}
	for _, group := range groups {
		for version, storage := range group.VersionedResourcesStorageMap {
			for path := range storage {
				add(group.PrioritizedVersions[0].Group, version, path)
			}
		}
	}
	for _, definition := range definitions {
		for _, version := range definition.Spec.Versions {
			add(definition.Spec.Group, version.Name, definition.Spec.Names.Plural)
		}
	}
	return values
}

// allowLists returns lists in upstream's form: "metric,label" to "value,value".
func allowLists(builtIn map[string]sets.Set[string]) map[string]string {
	lists := map[string]string{}
	for label, values := range builtIn {
		list := strings.Join(values.UnsortedList(), ",")
		for _, metric := range byResource {
			lists[metric+","+label] = list
		}
	}
	for labels, names := range byTenant {
		for label := range strings.FieldsSeq(labels) {
			for metric := range strings.FieldsSeq(names) {
				lists[metric+","+label] = ""
			}
		}
	}
	codes := "0"
	for code := range 600 {
		if http.StatusText(code) != "" {
			codes += "," + strconv.Itoa(code)
		}
	}
	for metric, label := range byStatus {
		lists[metric+","+label] = codes
	}
	return lists
}
