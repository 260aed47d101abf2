//go:build slow

// Package install_test runs the main job with what each way of installing gives, away from the checkout.
package install_test

import (
	"crypto/sha256"
	"debug/buildinfo"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"testing"
	"time"

	"millrace/tests/rig"
)

const checkout = "../.."

func init() { rig.Patience = 20 * time.Minute } // a release's build shares nothing with the tests'

func TestMakeInstall(t *testing.T) {
	home := t.TempDir()
	// The other tests are running bin/millrace, so it is not built again.
	rig.Run(t, exec.Command("make", "-C", checkout, "-o", "build", "install", "HOME="+home, "PREFIX=~/.local"))
	expectMirrors(t, filepath.Join(home, ".local", "bin"))
}

func TestMakeDist(t *testing.T) {
	dir, name := t.TempDir(), "millrace-1.2.3-"+runtime.GOOS+"-"+runtime.GOARCH
	rig.Run(t, exec.Command("make", "-C", checkout, "dist", "DIST="+dir, "VERSION=1.2.3", "PLATFORMS="+runtime.GOOS+"/"+runtime.GOARCH))
	t.Chdir(dir)
	if got, want := string(read(t, "millrace-1.2.3.sha256")), fmt.Sprintf("%x  %s.tar.gz\n", sha256.Sum256(read(t, name+".tar.gz")), name); got != want {
		t.Errorf("the checksums are %q, want %q", got, want)
	}
	rig.Run(t, exec.Command("tar", "-xzf", name+".tar.gz"))
	for _, file := range []string{"README.md", "docs/reference.md", "examples/millrace.service", "licences/github.com/cockroachdb/pebble/v2/LICENSE"} {
		read(t, filepath.Join(name, file))
	}

	bin := filepath.Join(dir, name, "bin")
	if got := rig.Run(t, exec.Command(filepath.Join(bin, "millrace"), "--version")); strings.TrimSpace(got) != "millrace version 1.2.3" {
		t.Errorf("--version prints %q", got)
	}
	if info, err := buildinfo.ReadFile(filepath.Join(bin, "millrace")); err != nil || !slices.Contains(info.Settings, debug.BuildSetting{Key: "CGO_ENABLED", Value: "0"}) {
		t.Errorf("the binary is not static: %v, %v", info, err)
	}
	expectMirrors(t, bin)
}

func read(t *testing.T, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func expectMirrors(t *testing.T, bin string) {
	t.Chdir(t.TempDir())
	source, target := rig.SharedPostgres(t).NewDatabase(t), rig.SharedPostgres(t).NewDatabase(t)
	source.Exec(`CREATE TABLE orders (id int PRIMARY KEY, item text)`, `INSERT INTO orders VALUES (1, 'rye')`)
	m := rig.StartBinary(t, filepath.Join(bin, "millrace"))
	m.Exec(fmt.Sprintf(`EXEC sp_cdc_add_datastore 'shop', '%s'; EXEC sp_cdc_add_datastore 'reports', '%s';
		EXEC sp_cdc_add_subscription 'FINANCE', 'shop', 'reports'; EXEC sp_cdc_map_table 'FINANCE', 'public.*'`, source.SourceURL(), target.TargetURL()))

	start := exec.Command(filepath.Join(bin, "dmstartmirror"), "-s", "FINANCE")
	start.Env = m.Command().Env
	rig.Run(t, start)
	m.Exec(`EXEC sp_cdc_wait 'FINANCE'`)
	source.Exec(`INSERT INTO orders VALUES (2, 'spelt')`)
	m.Exec(`EXEC sp_cdc_wait 'FINANCE'`)
	target.Expect(`SELECT * FROM orders ORDER BY id`, "1|rye", "2|spelt")
}
