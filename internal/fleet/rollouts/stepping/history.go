package stepping

import (
	"fmt"
	"hash/fnv"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
)

// maxPrefix leaves room in an object's name for a dash and a hash.
const maxPrefix = 242

// Name returns the name for a revision of some content. One that the history has keeps its name, and any
// other is named by a hash of the content and the collision count.
func Name(record fleetv1.RolloutRecord, digest string) string {
	for _, entry := range record.History {
		if entry.Digest == digest {
			return entry.Name
		}
	}
	hash := fnv.New32a()
	fmt.Fprint(hash, digest, "/", record.CollisionCount)
	prefix := strings.TrimRight(record.Placement[:min(len(record.Placement), maxPrefix)], ".")
	return prefix + "-" + rand.SafeEncodeString(fmt.Sprint(hash.Sum32()))
}

// Cut makes a revision the latest and the target. It supersedes any that is in flight or has failed.
func Cut(record fleetv1.RolloutRecord, name, digest string, now time.Time) fleetv1.RolloutRecord {
	record = *record.DeepCopy()
	last := Latest(record)
	entry := fleetv1.RevisionEntry{Name: name, Digest: digest, Number: last.Number + 1, Cut: metav1.NewTime(now), After: last.Name, Completed: Entry(record, name).Completed}
	record.History = append(slices.DeleteFunc(record.History, func(old fleetv1.RevisionEntry) bool { return old.Name == name }), entry)
	record.Setback = ""
	aim(&record, name)
	return record
}

// aim sends the fleet to a revision: back if it is the good one, and otherwise through every stage.
func aim(record *fleetv1.RolloutRecord, revision string) {
	record.Target, record.Turn, record.Halted, record.Returning = revision, nil, false, revision == record.Good
	// A stage that this revision has passed before may have begun another since.
	maps.DeleteFunc(record.Passed, func(_, passed string) bool { return record.Returning || passed == revision })
}

// InUse returns the revisions that a cluster runs, may still run, or may yet be given.
func InUse(record fleetv1.RolloutRecord) sets.Set[string] {
	used := sets.New(record.Target, record.Good, Latest(record).Name).Insert(slices.Collect(maps.Values(record.Passed))...)
	return used.Union(sets.KeySet(record.Clusters)).Union(sets.KeySet(record.Leaving)).Delete("")
}

// trim drops the oldest revisions that are not in use, beyond the limit, and their approvals.
func trim(record fleetv1.RolloutRecord, strategy fleetv1.RolloutStrategy) fleetv1.RolloutRecord {
	used := InUse(record)
	excess := len(record.History) - len(used) - int(ptr.Deref(strategy.RevisionHistoryLimit, defaultHistoryLimit))
	var kept []fleetv1.RevisionEntry
	for _, entry := range record.History {
		if excess > 0 && !used.Has(entry.Name) {
			excess--
		} else {
			kept = append(kept, entry)
		}
	}
	record.History = kept
	record.Approvals = slices.DeleteFunc(record.Approvals, func(approval fleetv1.RolloutApproval) bool {
		return Entry(record, approval.Revision).Number != approval.Number
	})
	return record
}

// Find returns the revision that a user means by a name or a number.
func Find(record fleetv1.RolloutRecord, reference string) (fleetv1.RevisionEntry, error) {
	for _, entry := range record.History {
		if entry.Name == reference || strconv.FormatInt(entry.Number, 10) == reference {
			return entry, nil
		}
	}
	return fleetv1.RevisionEntry{}, fmt.Errorf(`there is no revision %q; "atoll rollout history" lists those that are kept`, reference)
}

// Describe returns a revision as messages show it: revision 3 (shop-5d8f7c9b4).
func Describe(record fleetv1.RolloutRecord, name string) string {
	return fmt.Sprintf("revision %d (%s)", Entry(record, name).Number, name)
}
