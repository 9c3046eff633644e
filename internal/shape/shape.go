// Package shape refuses documents that are small as text and huge to decode: YAML whose aliases repeat much, and
// anything nested deeply. Upstream's decoders count aliases but not their length, take quadratic time over deep
// objects, and recurse through protobuf with no limit. Each check takes time in proportion to the text.
package shape

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"go.yaml.in/yaml/v3"
	"google.golang.org/protobuf/encoding/protowire"
)

// MaxDepth is how deeply a document may be nested. The deepest schemas in use need under half of it.
const MaxDepth = 256

// ErrTooDeep is the refusal of a document that is nested deeper than MaxDepth.
var ErrTooDeep = fmt.Errorf("it is nested more than %d levels deep", MaxDepth)

// CheckJSON checks the depth of JSON, and leaves its syntax to the decoder.
func CheckJSON(text []byte) error {
	depth, quoted := 0, false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '"':
			quoted = !quoted
		case quoted && c == '\\':
			i++
		case quoted:
		case c == '{', c == '[':
			if depth++; depth > MaxDepth {
				return ErrTooDeep
			}
		case c == '}', c == ']':
			depth--
		}
	}
	return nil
}

// CheckYAML checks a stream of YAML documents, to which aliases may add at most so many bytes.
func CheckYAML(text []byte, mayAdd int) error {
	if json.Valid(text) {
		return CheckJSON(text)
	}
	e := expansion{mayAdd: mayAdd}
	for decoder := yaml.NewDecoder(bytes.NewReader(text)); ; {
		var document yaml.Node
		switch err := decoder.Decode(&document); {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil && bytes.ContainsRune(text, '&') && bytes.ContainsRune(text, '*'):
			// Another parser might get further, and meet aliases that were not measured.
			return err
		case err != nil:
			return nil
		}
		if err := e.walk(&document, 0, false); err != nil {
			return err
		}
	}
}

// expansion adds up what aliases repeat.
type expansion struct{ added, mayAdd int }

// nodeBytes is the least that a value takes in JSON, with what separates it from the next.
const nodeBytes = 2

func (e *expansion) walk(node *yaml.Node, depth int, repeated bool) error {
	if node.Kind == yaml.AliasNode {
		node, repeated = node.Alias, true
	}
	if repeated {
		if e.added += nodeBytes + len(node.Value); e.added > e.mayAdd {
			return fmt.Errorf("its YAML aliases repeat more than %d bytes", e.mayAdd)
		}
	}
	if node.Kind == yaml.MappingNode || node.Kind == yaml.SequenceNode {
		if depth++; depth > MaxDepth {
			return ErrTooDeep
		}
	}
	for _, child := range node.Content {
		if err := e.walk(child, depth, repeated); err != nil {
			return err
		}
	}
	return nil
}

// CheckProtobuf checks the depth of a message. Without its schema, any field that reads as a message counts as one.
func CheckProtobuf(message []byte) error { return checkMessage(message, 0) }

func checkMessage(message []byte, depth int) error {
	if depth > MaxDepth {
		return ErrTooDeep
	}
	for len(message) > 0 {
		// Generated decoders accept field numbers that ConsumeTag does not.
		tag, n := protowire.ConsumeVarint(message)
		if n < 0 {
			return nil
		}
		message = message[n:]
		switch kind := protowire.Type(tag & 7); kind {
		case protowire.StartGroupType, protowire.EndGroupType:
			continue
		case protowire.BytesType:
			var field []byte
			field, n = protowire.ConsumeBytes(message)
			if err := checkMessage(field, depth+1); err != nil {
				return err
			}
		default:
			n = protowire.ConsumeFieldValue(1, kind, message)
		}
		if n < 0 {
			return nil
		}
		message = message[n:]
	}
	return nil
}
