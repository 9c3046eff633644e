//go:build pin

// Package pin is never compiled. Its imports keep in go.mod upstream's e2e suite, which is built with
// "go test -c", and the staging modules that k8s.io/kubernetes requires at a version that does not exist.
package pin

import (
	_ "k8s.io/code-generator/pkg/util"
	_ "k8s.io/kubernetes/test/e2e"
)
