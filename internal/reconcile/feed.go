package reconcile

// Feed is a Source of keys whose set is kept elsewhere, in less memory than a table would take. Its keeper
// reports each key that joins or leaves, once and in order, and makes its state trackable with a Signal.
type Feed[K comparable] struct {
	followers []func(K, bool, epoch)
}

// Report tells the controllers that a key has joined the set, or left it.
func (f *Feed[K]) Report(key K, present bool) {
	for _, report := range f.followers {
		report(key, present, now)
	}
}

func (f *Feed[K]) follow(report func(K, bool, epoch)) { f.followers = append(f.followers, report) }

// TapKeys shows see each key that joins or leaves a source. It is called under the source's lock, and must be quick.
func TapKeys[K comparable](source Source[K], see func(key K, present bool)) {
	source.follow(func(key K, present bool, _ epoch) { see(key, present) })
}
