// Package examples holds the manifests that the docs and the demo use.
package examples

import "embed"

// Shop has the files of shop/, to be applied in the order of their names.
//
//go:embed shop/*.yaml
var Shop embed.FS

// Rollout has the file of rollout/, which gives the shop's Placement stages.
//
//go:embed rollout/*.yaml
var Rollout embed.FS
