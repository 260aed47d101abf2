package mysql

import (
	"net"
	"os"
	"os/exec"
	"strings"
	"testing"

	"millrace/tests/rig"
)

func (s *testServer) mariadb(script string, args ...string) *exec.Cmd {
	host, port, _ := net.SplitHostPort(s.Addr)
	cmd := rig.ClientCommand(s.t, "mariadb", append([]string{"--no-defaults", "-h", host, "-P", port, "-u", "admin", "-p" + password, "-N"}, args...)...)
	cmd.Stdin = strings.NewReader(script)
	return cmd
}

func TestMariaDBClient(t *testing.T) {
	s := start(t)
	const script = `USE [msdb];
GO
DECLARE @rc int;
EXEC @rc = sys.sp_echo N'crème', @whole = 2;
GO
PRINT 'a remark';
EXEC @rc = sp_ecko;
SELECT @rc, database(), count(*) FROM sys.samples;
`
	for _, args := range [][]string{{"--skip-ssl"}, {"--ssl"}, {"--binary-mode"}, {"--default-auth=caching_sha2_password"}} {
		out := rig.Run(t, s.mariadb(script, append(args, "--force", "--show-warnings")...))
		for _, want := range []string{
			"crème\t2\t0\t0\tNULL\tNULL\n", "Note (Code 1642): a remark\n", "1\tmsdb\t3\n",
			"ERROR 2812 (42883) at line 7: could not find the stored procedure sp_ecko. Did you mean sp_echo?\n",
		} {
			if !strings.Contains(out, want) {
				t.Errorf("with %s the output lacks %q:\n%s", args, want, out)
			}
		}
	}
	if out := rig.Run(t, s.mariadb("status", "--ssl")); !strings.Contains(out, "Cipher in use is TLS") {
		t.Errorf("the client is not using TLS:\n%s", out)
	}
}

func TestMariaDBClientCancelsOnInterrupt(t *testing.T) {
	s := start(t)
	cmd := s.mariadb("EXEC sp_block;")
	program := rig.StartProgram(t, cmd)
	<-s.Blocked
	if err := cmd.Process.Signal(os.Interrupt); err != nil {
		t.Fatal(err)
	}
	<-s.Released
	if out, _ := program.Wait(); !strings.Contains(out, "ERROR 50007 (57014)") {
		t.Errorf("the client was not told of the cancellation:\n%s", out)
	}
}
