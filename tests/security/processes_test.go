package security

import (
	"os/exec"
	"strconv"
	"strings"
	"testing"

	"millrace/tests/rig"
)

func TestAClientsArgumentsShowNoPassword(t *testing.T) {
	t.Parallel()
	m := rig.StartMillrace(t)
	client := m.Command("sql", "--url="+m.URL("master"), "-c", "CREATE LOGIN late WITH PASSWORD = "+rig.Literal(rig.Password)+"; WAITFOR DELAY '01:00'")
	if err := client.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = client.Process.Kill(), client.Wait() })
	rig.Await(t, func() error {
		_, err := m.Try("ALTER SERVER ROLE sysadmin ADD MEMBER late")
		return err
	})
	shown, err := exec.Command("ps", "-ww", "-o", "args", "-p", strconv.Itoa(client.Process.Pid)).Output()
	if err != nil || !strings.Contains(string(shown), " sql ") || strings.Contains(string(shown), rig.Password) {
		t.Errorf("ps gave %q and %v", shown, err)
	}
}
