package cli

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/printers"
)

// addYes adds the flag that answers confirm's questions.
func addYes(cmd *cobra.Command) {
	cmd.Flags().BoolP("yes", "y", false, "Do not ask; without a terminal it never does")
}

// confirm lets a person at a terminal back out, and then fails. A script is not asked.
func confirm(cmd *cobra.Command, format string, args ...any) error {
	if yes, _ := cmd.Flags().GetBool("yes"); yes || !printers.IsTerminal(cmd.InOrStdin()) {
		return nil
	}
	yes, err := agrees(cmd, fmt.Sprintf(format, args...))
	if !yes && cmd.Context().Err() == nil {
		return errors.New(`nothing was changed; answer "y" to go on, or pass --yes`)
	}
	return err
}

// agrees reports whether the answer is yes. Its error is io.EOF if there is none.
func agrees(cmd *cobra.Command, question string) (bool, error) {
	cmd.PrintErr(question + " [y/N] ")
	answers := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(cmd.InOrStdin()).ReadString('\n')
		answers <- line
	}()
	select {
	case line := <-answers:
		if line == "" {
			cmd.PrintErrln()
			return false, io.EOF
		}
		answer := strings.ToLower(strings.TrimSpace(line))
		return answer == "y" || answer == "yes", nil
	case <-cmd.Context().Done():
		return false, cmd.Context().Err()
	}
}
