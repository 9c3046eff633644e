// Package crds embeds the generated definitions of the kinds that are built into every workspace.
package crds

import "embed"

// Files holds one CustomResourceDefinition for each kind, as YAML.
//
//go:embed *.yaml
var Files embed.FS
