package credentials

import (
	"slices"
	"time"

	"github.com/atoll-dev/atoll/internal/credentials/cloud"
)

// longestSpread is how long a new key may take to reach all of a cloud, before another is made.
const longestSpread = 10 * time.Minute

// rotationDue returns when a record's key is to be replaced, or the zero time for never.
func rotationDue(p plan, r *record) time.Time {
	switch after := p.terms.spec.RotateAfter; {
	case r.Key == nil:
		return time.Time{}
	case p.rotation != "" && p.rotation != r.Key.Rotation:
		return r.Key.Created
	case after != nil:
		return r.Key.Created.Add(after.Duration)
	default:
		return time.Time{}
	}
}

// hasCome reports whether a time is set and past. If it is still to come, the identity is run again then.
func (t *tending) hasCome(at time.Time) bool {
	if at.After(t.now) {
		t.pass.RunAgainAt(at)
	}
	return !at.IsZero() && !at.After(t.now)
}

// needsKey reports whether a key should be made now. AWS allows two, so a rotation waits for the last to end.
func (t *tending) needsKey() bool {
	r := t.record
	return r.Next == nil && (r.Key == nil || r.Lost || r.Old == nil && t.hasCome(rotationDue(t.plan, r)))
}

// isOldKeyDue reports whether nothing uses the replaced key any more.
func (t *tending) isOldKeyDue() bool {
	r := t.record
	if r.Old == nil || r.Lost || r.Seen != r.version() {
		return false
	}
	at := r.SeenAt
	if overlap := t.plan.terms.spec.KeepOldKeyFor; overlap != nil {
		at = at.Add(overlap.Duration)
	}
	return t.hasCome(at)
}

// tendKeys takes the identity's keys a step on: a new one is stored, then accepted by the cloud, then put
// in the Secret, and once it is seen everywhere the old one is deleted. A key that the record does not
// know was made by a run that was cut off, and is deleted too.
func (t *tending) tendKeys() error {
	r, client := t.record, t.session.client
	if t.session.clientErr != nil {
		return t.session.clientErr
	}
	listed, err := t.workingKeys()
	if err != nil {
		return err
	}
	r.Lost = r.Key != nil && !slices.Contains(listed, r.Key.ID)
	if r.Next != nil && !slices.Contains(listed, r.Next.ID) && t.now.Sub(r.Next.Created) > longestSpread {
		r.Next = nil
	}
	if unknown := r.unknownKeys(listed); r.Lost && len(unknown) == 1 && (r.Old == nil || !slices.Contains(listed, r.Old.ID)) {
		// It may be from a rotation that a restore has undone, and in use.
		r.Old = &mintedKey{Key: cloud.Key{ID: unknown[0]}}
	}
	if t.isOldKeyDue() {
		if err := client.DeleteKey(t.pass, r.Identity, r.Old.ID); err != nil {
			return err
		}
		listed, r.Old = slices.DeleteFunc(listed, func(id string) bool { return id == r.Old.ID }), nil
	}
	if err := t.save(); err != nil {
		return err
	}
	for _, id := range r.unknownKeys(listed) {
		if err := client.DeleteKey(t.pass, r.Identity, id); err != nil {
			return err
		}
	}
	if t.needsKey() {
		key, err := client.CreateKey(t.pass, r.Identity)
		if err != nil {
			return err
		}
		// The write brings the run that takes it further.
		r.Next = &mintedKey{Key: key, Created: time.Now().UTC(), Rotation: t.plan.rotation}
		return t.save()
	}
	if r.Next == nil {
		return nil
	}
	return t.promote(listed)
}

func (r *record) unknownKeys(listed []string) []string {
	return slices.DeleteFunc(slices.Clone(listed), func(id string) bool {
		return slices.ContainsFunc([]*mintedKey{r.Key, r.Next, r.Old}, func(key *mintedKey) bool { return key != nil && key.ID == id })
	})
}

// workingKeys returns the IDs of the identity's keys. It deletes any that has been disabled, as a cloud
// does with one that has leaked, so that another is made.
func (t *tending) workingKeys() ([]string, error) {
	keys, err := t.session.client.Keys(t.pass, t.record.Identity)
	var ids []string
	for _, key := range keys {
		if !key.Disabled {
			ids = append(ids, key.ID)
		} else if err := t.session.client.DeleteKey(t.pass, t.record.Identity, key.ID); err != nil {
			return nil, err
		}
	}
	return ids, err
}

// promote makes the next key the Secret's, once the cloud lists it and accepts it.
func (t *tending) promote(listed []string) error {
	r := t.record
	if !slices.Contains(listed, r.Next.ID) {
		return &cloud.Error{Call: "listing keys", Message: "the cloud does not list the new key yet", Passing: true}
	}
	if err := t.session.client.Authenticate(t.pass, r.Identity, r.Next.Key); err != nil {
		return err
	}
	switch {
	case r.Old != nil:
	case r.Lost:
		// It may have been missing from one listing only, so it too is deleted last. It makes no Secret current.
		r.Old = &mintedKey{Key: cloud.Key{ID: r.Key.ID}}
	default:
		r.Old = r.Key
	}
	r.Key, r.Next, r.Lost = r.Next, nil, false
	return t.save()
}
