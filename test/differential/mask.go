package differential

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// maskedAnswer is an Answer without what must differ.
type maskedAnswer struct {
	Code        int
	ContentType string
	Warnings    []string
	Body        any
	// SameVersion says that the resourceVersion is that of the answer which the request followed.
	SameVersion bool
}

// mask hides what one server's clock, counters and dice decide. A masked field still has to be there.
type mask struct {
	// uids numbers UIDs as they appear, so that both servers must keep and change them alike.
	uids map[string]string
}

var (
	uid = regexp.MustCompile(`[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}`)
	// age is a cell of a table such as 5s or 2m3s.
	age = regexp.MustCompile(`^(\d+[smh])+$`)

	// arbitrary is masked in any text.
	arbitrary = []struct {
		pattern *regexp.Regexp
		mask    string
	}{
		{regexp.MustCompile(`\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ`), "TIME"},
		{regexp.MustCompile(`10\.96\.\d+\.\d+`), "CLUSTER-IP"},
		{regexp.MustCompile(generatedPrefix + `[a-z0-9]{5}`), "GENERATED-NAME"},
		{regexp.MustCompile(`(ResourceVersion in [a-z ]+(: |\())\d+`), "${1}VERSION"},
		// The refusal of a patch quotes the patched object, with its version and its managers in their order.
		{regexp.MustCompile(`^Invalid value: "\{.*\}": `), "Invalid value: OBJECT: "},
		{regexp.MustCompile(`^(kube-apiserver|atoll)$`), "SERVER"},
		{regexp.MustCompile(`Key: /\S+,`), "Key: ETCD-KEY,"},
	}
)

func (m mask) answer(answer, earlier Answer) maskedAnswer {
	var body any
	if json.Unmarshal(answer.Body, &body) != nil {
		body = string(answer.Body)
	}
	version := metadataOf(answer.Body).ResourceVersion
	return maskedAnswer{
		Code:        answer.Code,
		ContentType: answer.ContentType,
		Warnings:    slices.Sorted(slices.Values(answer.Warnings)),
		Body:        m.value("", body),
		SameVersion: version != "" && version == metadataOf(earlier.Body).ResourceVersion,
	}
}

// value masks, in place, the value of a field.
func (m mask) value(field string, value any) any {
	switch v := value.(type) {
	case map[string]any:
		if details, _ := v["details"].(map[string]any); v["kind"] == "Status" && details["causes"] != nil {
			// It repeats the causes, in the order in which validation met them in Go maps.
			delete(v, "message")
		}
		for _, key := range slices.Sorted(maps.Keys(v)) {
			v[key] = m.value(key, v[key])
		}
	case []any:
		for i := range v {
			v[i] = m.value(field, v[i])
		}
		// Managers are ordered by the second in which they wrote.
		if field == "causes" || field == "managedFields" {
			slices.SortFunc(v, func(a, b any) int { return strings.Compare(fmt.Sprint(a), fmt.Sprint(b)) })
		}
	case string:
		return m.text(field, v)
	}
	return value
}

func (m mask) text(field, text string) string {
	if (field == "resourceVersion" || field == "continue") && text != "" || field == "cells" && age.MatchString(text) {
		return "MASKED"
	}
	for _, a := range arbitrary {
		text = a.pattern.ReplaceAllString(text, a.mask)
	}
	if field == "message" {
		// Server-side apply walks Go maps too. It lists conflicts in their order, and stops at the first
		// field that does not fit the schema.
		if lead, _, cut := strings.Cut(text, "): "); cut && strings.HasPrefix(lead, "failed to create typed patch object") {
			text = lead
		}
		text = strings.Join(slices.Sorted(strings.SplitSeq(text, "\n")), "\n")
	}
	return uid.ReplaceAllStringFunc(text, func(found string) string {
		if m.uids[found] == "" {
			m.uids[found] = fmt.Sprint("UID-", len(m.uids))
		}
		return m.uids[found]
	})
}
