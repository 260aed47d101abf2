package main

import (
	"net"
	"testing"

	"github.com/spf13/cobra"
)

// Every peer of a test's server is on loopback, so this asks the policy that the flags make. The protocols' tests hold them to a policy.
func TestOnlyTheFlagLetsAnotherMachineDoWithoutTLS(t *testing.T) {
	for flag, allowed := range map[string]bool{"--max-connections=5": false, "--allow-plaintext": true} {
		var o limitOptions
		cmd := new(cobra.Command)
		o.register(cmd)
		equal(t, cmd.ParseFlags([]string{flag}), nil)
		_, policy, err := o.parse()
		equal(t, err, nil)
		equal(t, policy.CheckPlaintext(&net.TCPAddr{IP: net.IPv4(192, 0, 2, 1)}) == nil, allowed)
	}
}
