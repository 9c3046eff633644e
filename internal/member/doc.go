// Package member holds the hub's connections to members, and what it knows through them.
//
// A Connection belongs to one Cluster of one workspace, and is never looked up by member ID: a tenant
// controls what its endpoint answers, so an ID proves nothing, and two workspaces that join one cluster
// hold different tokens with different rights. Whoever is granted a Cluster shares its Connection, through
// a view that impersonates them, and its watches, of which each reads only its Scope.
//
// A Connection watches its member's health and identity, and carries requests only while the endpoint
// answers as the member that is expected. Every dial goes through egress. For a member with an agent the
// hub dials nothing: its requests take a tunnel, and nothing above the transport differs.
package member
