package drift

import (
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/lru"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/atoll-dev/atoll/internal/delivery/manifest"
	"github.com/atoll-dev/atoll/internal/delivery/stamp"
	"github.com/atoll-dev/atoll/internal/member"
)

// A Comparer keeps keptEntries parsed entries, each of up to longestKept bytes.
const keptEntries, longestKept = 256, 8 << 10

// Comparer makes Comparisons, which share the entries of managedFields that it parsed last, since most members
// record the same. It is safe for concurrent use.
type Comparer struct{ parsed *lru.Cache }

// NewComparer returns a Comparer.
func NewComparer() *Comparer { return &Comparer{lru.New(keptEntries)} }

// Compare reads a copy's managedFields.
func (r *Comparer) Compare(want *manifest.Manifest, live *member.Object) (*Comparison, error) {
	c := &Comparison{want: want, live: live, ours: fieldpath.NewSet()}
	for _, entry := range live.ManagedFields {
		if entry.Subresource == "status" {
			continue
		}
		fields, err := r.fieldsOf(entry)
		if err != nil {
			return nil, fmt.Errorf("read the copy's managedFields: %w", err)
		}
		if stamp.Applied(entry) {
			c.ours = fields
		} else {
			c.others = append(c.others, manager{entry.Manager, fields})
		}
	}
	c.left = append(c.ignoredRoots(), c.filledValues()...)
	return c, nil
}

func (r *Comparer) fieldsOf(entry metav1.ManagedFieldsEntry) (*fieldpath.Set, error) {
	if entry.FieldsV1 == nil || entry.FieldsV1.Size() > longestKept {
		return manifest.Managed(entry)
	}
	text := entry.FieldsV1.GetRawString()
	if kept, ok := r.parsed.Get(text); ok {
		return kept.(*fieldpath.Set), nil
	}
	fields, err := manifest.Managed(entry)
	if err == nil {
		r.parsed.Add(text, fields)
	}
	return fields, err
}
