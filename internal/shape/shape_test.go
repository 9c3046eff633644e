package shape

import (
	"encoding/json"
	"strings"
	"testing"

	"google.golang.org/protobuf/encoding/protowire"
	"sigs.k8s.io/yaml"
)

func nested(depth int) string { return strings.Repeat("[", depth) + strings.Repeat("]", depth) }

func depthOf(value any) (depth int) {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			depth = max(depth, depthOf(item))
		}
	case map[string]any:
		for _, field := range value {
			depth = max(depth, depthOf(field))
		}
	default:
		return 0
	}
	return depth + 1
}

func TestYAMLIsRefusedByWhatItWouldBecome(t *testing.T) {
	for text, refusal := range map[string]string{
		"a: &a {b: c}\nd: *a\ne: {<<: *a}":                                    "",
		"a: '&a *a'\nb: " + strings.Repeat("x", 200):                          "",
		"a: " + nested(MaxDepth-1):                                            "",
		"a: " + nested(MaxDepth):                                              "nested more than 256",
		"a: &a " + strings.Repeat("x", 60) + "\nb: [*a, *a]":                  "aliases repeat more than 100",
		"a: 1\n---\na: &a " + strings.Repeat("x", 101) + "\nb: *a":            "aliases repeat",
		"a: &a [[], []]\nb: &b [*a, *a, *a]\nc: &c [*b, *b, *b]\nd: [*c, *c]": "aliases repeat",
		"a: &a [*a]": "aliases repeat",
		"a: &a [*b":  "yaml:",
	} {
		if err := CheckYAML([]byte(text), 100); (err == nil) != (refusal == "") || err != nil && !strings.Contains(err.Error(), refusal) {
			t.Errorf("%.60q gives %v, want %q", text, err, refusal)
		}
	}
}

func FuzzJSONIsRefusedExactlyWhenItIsTooDeep(f *testing.F) {
	for _, seed := range []string{nested(MaxDepth), nested(MaxDepth + 1), `"\"` + nested(300) + `"`, `["\\",` + nested(MaxDepth) + `]`} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		err := CheckJSON(text)
		var value any
		// A repeated key can hide a deep value from the result.
		if json.Unmarshal(text, &value) == nil && (err != nil) != (depthOf(value) > MaxDepth) && (err == nil || !strings.Contains(string(text), "{")) {
			t.Errorf("at depth %d the check gives %v", depthOf(value), err)
		}
	})
}

func FuzzYAMLThatPassesStaysSmall(f *testing.F) {
	for _, seed := range []string{"a: &a [b, c]\nd: *a", "a: &a " + strings.Repeat("x", 500) + "\nb: [" + strings.Repeat("*a,", 500) + "]", `{"a": "&*"}`, "&a [*a]"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		const mayAdd, growthByEscapes = 1000, 12
		if CheckYAML(text, mayAdd) != nil {
			return
		}
		if converted, err := yaml.YAMLToJSON(text); err == nil && len(converted) > growthByEscapes*(len(text)+mayAdd) {
			t.Errorf("%d bytes passed, and became %d", len(text), len(converted))
		}
	})
}

func FuzzNoFieldHidesADeepMessageBehindIt(f *testing.F) {
	f.Add(uint64(1), []byte("text"))
	f.Add(uint64(1)<<40, []byte{0x0a, 0xff})
	f.Fuzz(func(t *testing.T, number uint64, value []byte) {
		field := func(message []byte, number uint64, value []byte) []byte {
			return protowire.AppendBytes(protowire.AppendVarint(message, number<<3|uint64(protowire.BytesType)), value)
		}
		var deep []byte
		for range MaxDepth {
			deep = field(nil, 1, deep)
		}
		if err := CheckProtobuf(deep); err != nil {
			t.Errorf("at the limit: %v", err)
		}
		if CheckProtobuf(field(field(nil, number, value), 1, deep)) == nil {
			t.Error("a message past the limit passed")
		}
	})
}
