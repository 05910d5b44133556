// Command knit builds Kubernetes manifests from kustomizations.
package main

import (
	"os"

	"github.com/knit/knit/internal/cli"
)

func main() {
	tuneCollector()
	warmHeap()
	os.Exit(cli.Main())
}
