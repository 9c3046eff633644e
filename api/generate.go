// Package api holds Atoll's public Go types, one package for each group and version.
// Deep copies, the schemas in crds/ and the API reference are generated from them by "go generate ./api".
package api

//go:generate go tool -modfile=../tools/gen/go.mod controller-gen object crd paths=./... output:crd:dir=crds
//go:generate go run ../internal/apidoc ../docs/reference/api.md
