// Command millrace runs a Millrace instance, and the clients that act on one.
//
// Only serve, restore and reset-password open an instance's store, and demo a temporary one. Every
// other command is a SQL client, and can do nothing that psql could not.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"millrace/engine/change"
)

// version is set by the linker.
var version = "dev"

// errReported fails a command that has already said why.
var errReported = errors.New("failed")

func main() {
	conceal(os.Args)
	root := rootCommand()
	root.SetArgs(commandLine(os.Args))
	if err := root.Execute(); err != nil {
		if !errors.Is(err, errReported) {
			e := change.Explain(err)
			printError(os.Stderr, "millrace: "+e.Message, e.Hint)
		}
		os.Exit(1)
	}
}

func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:           "millrace",
		Short:         "Change data capture and replication, driven by SQL",
		Version:       version,
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.PersistentFlags().StringP(instanceFlag, "I", "", "the instance's `name` (default $TSINSTANCE, or else \"default\")")
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return change.InvalidArgument.Errorf("%v", err).Hintf("%s --help lists the options.", cmd.CommandPath())
	})
	root.AddCommand(serveCommand(), sqlCommand(), statusCommand(), demoCommand(), restoreCommand(), resetPasswordCommand())
	for _, d := range dmCommands {
		root.AddCommand(d.command())
	}
	return root
}

// noArgs does not repeat a stray argument, which may be a URL with a password.
func noArgs(cure string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) == 0 {
			return nil
		}
		return change.InvalidArgument.Errorf("%s takes only options", cmd.Name()).Hintf("%s", cure)
	}
}

func printError(w io.Writer, cause, cure string) {
	fmt.Fprintln(w, cause)
	if cure != "" {
		fmt.Fprintln(w, "Hint:", cure)
	}
}

// interruptible ends at SIGTERM or Ctrl-C. A second signal ends the process at once, which is as safe as any crash.
func interruptible(cmd *cobra.Command) (context.Context, context.CancelFunc) {
	ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop)
	return ctx, stop
}
