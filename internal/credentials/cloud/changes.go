package cloud

import "fmt"

// Changes is the one way in which a Client changes the cloud, so a plan and its execution are the same code.
type Changes struct {
	// Plan is set if changes are only to be listed.
	Plan bool
	// Before, if set, is called before the first change. Its failure prevents the change.
	Before func() error
	// Listed are the changes so far.
	Listed []string
}

// Make makes a change, which format describes as an order: "create user x".
func (c *Changes) Make(change func() error, format string, args ...any) error {
	c.Listed = append(c.Listed, fmt.Sprintf(format, args...))
	if c.Plan {
		return nil
	}
	if c.Before != nil {
		if err := c.Before(); err != nil {
			return err
		}
		c.Before = nil
	}
	return change()
}
