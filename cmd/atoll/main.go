// Command atoll is the hub and its command line.
package main

import (
	"os"

	"github.com/atoll-dev/atoll/internal/cli"
	"github.com/atoll-dev/atoll/internal/cli/demo"
	"github.com/atoll-dev/atoll/internal/cli/restore"
	"github.com/atoll-dev/atoll/internal/cli/serve"
)

//go:generate sh -c "go run . reference > ../../docs/reference/cli.md"

func main() {
	os.Exit(cli.Main(serve.NewCommand(), restore.NewCommand(), demo.NewCommand()))
}
