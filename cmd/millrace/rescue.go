package main

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"syscall"

	"github.com/spf13/cobra"

	"millrace/catalog"
	"millrace/engine"
	"millrace/engine/change"
)

// stoppedInstance begins a command that works on an instance's files.
func stoppedInstance(cmd *cobra.Command) (instance, *slog.Logger, error) {
	syscall.Umask(0o077)
	in, err := chosenInstance(cmd)
	return in, slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelError})), err
}

func restoreCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "restore BACKUP",
		Short: "Take a stopped instance back to a backup",
		Long: `BACKUP is a name that was given to sp_cdc_backup, or the folder that it made.
What the instance holds now is kept, as another backup.

The changes since the backup are missing from the change tables, and each
subscription needs a refresh or a repair.`,
		RunE: func(cmd *cobra.Command, args []string) error {
			in, logger, err := stoppedInstance(cmd)
			if err != nil {
				return err
			} else if len(args) != 1 {
				return change.InvalidArgument.Errorf("restore takes one backup").Hintf("Give its name, or its folder.")
			}
			backup := args[0]
			if named := catalog.BackupPath(in.dir, backup); named != "" && catalog.IsInstance(named) {
				backup = named
			} else if !catalog.IsInstance(backup) {
				return change.NotFound.Errorf("%s is neither a backup of the instance %s nor a backup's folder", backup, in.name).
					Hintf("The instance keeps its backups in %s/backups.", in.dir)
			}
			kept, err := catalog.Restore(in.dir, backup, logger, engine.Reopen)
			if err != nil {
				return err
			}
			fmt.Fprintf(cmd.OutOrStdout(), "The instance %s is back at %s. Start it with %q.\n", in.name, backup, in.command("serve"))
			if kept != "" {
				fmt.Fprintf(cmd.OutOrStdout(), "What it held until now is in %s.\n", kept)
			}
			return nil
		},
	}
}

func resetPasswordCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "reset-password",
		Short: "Give the login admin of a stopped instance a new password",
		Long: `The password is that in $MILLRACE_PASSWORD, or else a generated one that is shown once.
The login is made again if it was dropped, and is a sysadmin afterwards.`,
		Args: noArgs("Put the password in MILLRACE_PASSWORD, and name the instance with -I."),
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			in, logger, err := stoppedInstance(cmd)
			if err != nil {
				return err
			} else if !catalog.IsInstance(in.dir) {
				return change.NotFound.Errorf("there is no instance %s, in %s", in.name, in.dir).Hintf("Name it with -I, or set MILLRACE_HOME.")
			}
			store, err := catalog.OpenStore(in.dir, logger)
			if err != nil {
				return err
			}
			defer func() { err = errors.Join(err, store.Close()) }()
			cat, err := catalog.Open(store.DB)
			if err != nil {
				return err
			}
			given := os.Getenv("MILLRACE_PASSWORD")
			password := cmp.Or(given, rand.Text())
			if err := putSysadmin(cat, adminLogin, password); err != nil {
				return err
			}
			if given != "" {
				fmt.Fprintf(cmd.OutOrStdout(), "The password of %s is now that in MILLRACE_PASSWORD.\n", adminLogin)
			} else {
				fmt.Fprintf(cmd.OutOrStdout(), "The password of %s, shown only this once: %s\n", adminLogin, password)
			}
			return nil
		},
	}
}
