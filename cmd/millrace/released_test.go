package main

import "testing"

func TestReleasedFlagsKeepTheirDefaults(t *testing.T) {
	for name, defaults := range map[string]map[string]string{
		"serve":  {"postgres": "127.0.0.1:5440", "mysql": "127.0.0.1:3340", "http": "", "tls-cert": "", "tls-key": "", "allow-plaintext": "false", "max-log-size": "20GiB"},
		"sql":    {"database": "", "command": "", "file": "", "dialect": "tsql", "format": "table", "keep-going": "false", "url": ""},
		"status": {"watch": "false", "url": ""},
	} {
		cmd, _, err := rootCommand().Find([]string{name})
		equal(t, err, nil)
		for flag, want := range defaults {
			if got := cmd.Flags().Lookup(flag); got == nil || got.DefValue != want {
				t.Errorf("millrace %s --%s is %+v, and should have the default %q", name, flag, got, want)
			}
		}
	}
}
