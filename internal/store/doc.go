// Package store keeps the objects of all workspaces in etcd, and a copy of them in memory.
//
// A workspace is a key prefix:
//
//	/atoll/<workspace ID>/<group>/<resource>[:<identity>]/[<namespace>/]<name>
//
// One etcd watch, the feed, fills one cache with every key, as encoded bytes. Every read is served
// from that cache and every change passes through it in revision order, so no two resources can lag
// behind each other, and neither a workspace nor a resource costs a goroutine or a watch.
//
// A workspace exists while its LogicalCluster does. Writes to any other workspace fail. Begin makes
// a workspace in one revision and Purge removes it in one, so nothing can outlive it.
//
// What every workspace starts with is an overlay (see Default): computed on each read, and stored
// only once edited.
//
// Several processes may share an etcd. All read and write, and one leads (see Lead).
//
// Lock order: the cache's lock is held while observers run, so an observer must not read the store.
package store
