package console

import "embed"

//go:embed assets templates
var files embed.FS
