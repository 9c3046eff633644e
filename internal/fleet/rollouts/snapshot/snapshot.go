// Package snapshot stores sets of items by their content. An item is stored once however many snapshots
// hold it, and so is each part of the tree that lists them. A snapshot that differs from another in one
// item therefore costs that item and a path through the tree, and none is limited by etcd's largest value.
//
// The values lie under resources that no API serves, so no role, webhook or audit policy can reach them.
package snapshot

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"slices"
)

const (
	// leafSize is the most items that one node lists.
	leafSize = 16
	// fanout is the number of children of any other node.
	fanout = 16
)

// Item is one named value. It is never changed once made.
type Item struct {
	Key    string `json:"key"`
	Digest string `json:"digest"`
	// Secret keeps the value apart from the others, with those that hold Secrets.
	Secret bool   `json:"secret,omitempty"`
	Value  []byte `json:"-"`

	// place is the hash of Key, whose bytes choose the path through the tree.
	place [sha256.Size]byte
}

// NewItem returns an item.
func NewItem(key string, value []byte, secret bool) Item {
	return Item{Key: key, Digest: digestOf(value), Secret: secret, Value: value, place: sha256.Sum256([]byte(key))}
}

func digestOf(value []byte) string {
	sum := sha256.Sum256(value)
	return hex.EncodeToString(sum[:])
}

// node lists items, or the digests of the nodes that do. An empty digest stands for no items.
type node struct {
	Items    []Item   `json:"items,omitempty"`
	Children []string `json:"children,omitempty"`
}

// Snapshot is a set of items that is ready to be stored.
type Snapshot struct {
	// Digest depends on the items' keys and values, and on nothing else.
	Digest string
	// values are the items and the nodes.
	values []Item
}

// Of returns the snapshot of items whose keys differ.
func Of(items []Item) Snapshot {
	items = slices.SortedFunc(slices.Values(items), func(a, b Item) int { return cmp.Compare(a.Key, b.Key) })
	s := Snapshot{values: slices.Clone(items)}
	s.Digest = s.addNode(items, 0)
	return s
}

func (s *Snapshot) addNode(items []Item, depth int) string {
	n := node{Items: items}
	if len(items) > leafSize {
		var parts [fanout][]Item
		for _, item := range items {
			i := item.place[depth] % fanout
			parts[i] = append(parts[i], item)
		}
		n = node{Children: make([]string, fanout)}
		for i, part := range parts {
			if len(part) > 0 {
				n.Children[i] = s.addNode(part, depth+1)
			}
		}
	}
	// Plain structs always encode.
	encoded, _ := json.Marshal(n)
	item := Item{Digest: digestOf(encoded), Value: encoded}
	s.values = append(s.values, item)
	return item.Digest
}
