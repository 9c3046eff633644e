// Package delivery makes each member match what the features want there.
//
// A feature puts an Order for each of its sources, such as a Placement, and a Want for each copy, both
// from derivations. It reads back an Observation of each wanted copy, and a Leftover for each copy
// that a member holds and nothing wants. Three controllers do the work, each with a lane per member:
//   - The ledger's stores what cannot be worked out again: the kinds sent to a member, the policies
//     that they were sent under, and the Jobs that have run. The other two act only on what is stored.
//   - The sender creates, adopts, updates and repairs wanted copies, normally with one request each, and
//     each source's in the order of need. Where sources disagree about a copy, the oldest decides.
//   - The pruner deletes or orphans leftovers, once Confirm has proved that nothing wants them.
//
// Nothing is stored on the hub per copy, an object without our stamp is written only to adopt it, and
// what is unknown is never taken for absent. A suspension, a pause or a hold stops every write, and no
// observation. Members' refusals go into observations, and not into the log.
package delivery
