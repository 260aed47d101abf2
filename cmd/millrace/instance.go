package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"

	"github.com/natefinch/atomic"
	"github.com/spf13/cobra"

	"millrace/engine/change"
)

const (
	instanceFlag    = "instance"
	defaultInstance = "default"
)

var instanceName = regexp.MustCompile(`^[\pL\pN_][\pL\pN_.-]{0,59}$`)

// instance is a named folder in the Millrace home.
type instance struct{ name, dir string }

// chosenInstance returns the instance that the command line and the environment name.
func chosenInstance(cmd *cobra.Command) (instance, error) {
	name := cmp.Or(os.Getenv("TSINSTANCE"), defaultInstance)
	if flag := cmd.Flag(instanceFlag); flag.Changed {
		name = flag.Value.String()
	}
	if !instanceName.MatchString(name) {
		return instance{}, change.InvalidArgument.Errorf("%q cannot be the name of an instance", name).
			Hintf("In -I or TSINSTANCE, use up to 60 letters, digits, '_', '-' and '.', and start with neither of the last two.")
	}
	home, err := millraceHome()
	return instance{name, filepath.Join(home, name)}, err
}

func millraceHome() (string, error) {
	if home := os.Getenv("MILLRACE_HOME"); home != "" {
		return filepath.Abs(home)
	}
	if data := os.Getenv("XDG_DATA_HOME"); filepath.IsAbs(data) {
		return filepath.Join(data, "millrace"), nil
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return "", change.InvalidArgument.Errorf("cannot find a place for instances: %v", err).Hintf("Set MILLRACE_HOME to a folder.")
	}
	return filepath.Join(home, ".local", "share", "millrace"), nil
}

// command returns the command line that runs a subcommand on this instance.
func (in instance) command(sub string) string {
	if in.name == defaultInstance && cmp.Or(os.Getenv("TSINSTANCE"), in.name) == in.name {
		return "millrace " + sub
	}
	return "millrace " + sub + " -I " + in.name
}

// serverInfo is how the owner's commands reach a running server. A server that was killed leaves it behind.
type serverInfo struct {
	PID      int    `json:"pid"`
	Postgres string `json:"postgres"`
	MySQL    string `json:"mysql"`
	HTTP     string `json:"http,omitzero"`
	// Login is a sysadmin whose Password is made anew at each start.
	Login    string `json:"login"`
	Password string `json:"password"`
}

func (in instance) infoPath() string { return filepath.Join(in.dir, "server.json") }

func (in instance) publish(info serverInfo) error {
	text, err := json.MarshalIndent(info, "", "  ") //nolint:gosec // the file exists to carry the password, and is private
	if err != nil {
		return err
	}
	return atomic.WriteFile(in.infoPath(), bytes.NewReader(append(text, '\n')))
}

func (in instance) withdraw() error {
	if err := os.Remove(in.infoPath()); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

func (in instance) server() (info serverInfo, err error) {
	text, err := os.ReadFile(in.infoPath())
	if errors.Is(err, fs.ErrNotExist) {
		return info, in.notRunning()
	}
	if err == nil {
		err = json.Unmarshal(text, &info)
	}
	if err != nil {
		return info, change.NotRunning.Errorf("cannot read where the instance %s listens: %v", in.name, err).
			Hintf("Run this as the instance's owner, or connect with --url.")
	}
	return info, nil
}

func (in instance) notRunning() error {
	return change.NotRunning.Errorf("the instance %s (in %s) is not running", in.name, in.dir).
		Hintf("Start it with %q, or reach another with -I or --url.", in.command("serve"))
}
