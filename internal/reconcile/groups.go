package reconcile

// Groups indexes the values that an index has, by a part of each. Its readers run again when a value
// comes or goes, and not for each row that has it. workspace is as for Derive.
func Groups[G, I comparable](r *Runtime, name string, values Source[I], workspace func(I) string, group func(I) G) *Index[G, I, struct{}] {
	present := NewTable[I, struct{}](r, nil)
	Derive(r, name, workspace, func(pass *Pass, value I) error {
		present.Put(pass, value, struct{}{})
		return nil
	}, values)
	return NewIndex(present, func(value I, _ struct{}) []G { return []G{group(value)} })
}
