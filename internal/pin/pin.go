//go:build pin

// Package pin is never compiled. k8s.io/kubernetes requires its staging modules at v0.0.0, a version
// that does not exist, so go.mod must name a real one for each. These imports keep "go mod tidy" from
// dropping the modules that nothing else imports.
package pin

import (
	_ "k8s.io/code-generator/pkg/util"
	_ "k8s.io/cri-api"
	_ "k8s.io/cri-client/pkg/util"
	_ "k8s.io/cri-streaming"
)
