package delivery

// Custody is put on a Secret of a workspace by the feature that looks after it. No revision of a rollout
// decides such a Secret's copies: they have its present content, or there are none.
type Custody struct {
	// Retained says why the Secret must not leave its workspace, if so.
	Retained string
	// Routine is set if no user expects it to.
	Routine bool
}
