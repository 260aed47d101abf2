package security

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// openProcedures are all that a login with no rights may call. They show it nothing of others' objects.
var openProcedures = []string{"sp_help", "sp_cdc_help_change_data_capture"}

// refusedAsUnknown hide, from a login that may not use an object, that it exists.
var refusedAsUnknown = map[string]int{"sp_cdc_get_captured_columns": 22981, "sp_cdc_get_ddl_history": 22981, "sp_password": 15151}

// realArguments name objects that exist, so that only a permission stands in the way. Others are made from their types.
var realArguments = map[string]string{
	"subscription": "'VAULT'", "source": "'shop'", "target": "'reports'", "datastore": "'shop'", "capture_instance": "'vault_i'", "loginame": "'admin'",
	"lsn": "0x00010000000000000003", "column_name": "'vault_c'", "update_mask": "0x03", "relational_operator": "'largest less than'",
}

func argument(name, typ string) string {
	switch {
	case realArguments[name] != "":
		return realArguments[name]
	case strings.Contains(typ, "binary"):
		return realArguments["lsn"]
	case strings.Contains(typ, "time"):
		return "'2999-01-01'"
	case strings.Contains(typ, "int"), strings.Contains(typ, "bit"):
		return "1"
	}
	return "'vault_t'"
}

// functionCalls come from the reference page, which a test keeps current.
func functionCalls(t *testing.T) (calls []string) {
	page, err := os.ReadFile("../../docs/reference.md")
	if err != nil {
		t.Fatal(err)
	}
	_, table, _ := strings.Cut(string(page), "\n## Functions\n")
	for _, found := range regexp.MustCompile("(?m)^\\| `(\\w+)\\((.*?)\\)` ").FindAllStringSubmatch(table, -1) {
		var args []string
		for param := range strings.SplitSeq(found[2], ", ") {
			if name, typ, ok := strings.Cut(param, " "); ok && !strings.HasPrefix(name, "[") {
				args = append(args, argument(name, typ))
			}
		}
		calls = append(calls, fmt.Sprintf("SELECT sys.%s(%s)", found[1], strings.Join(args, ", ")))
	}
	return calls
}

// The objects are those that sp_help lists, so a new one is walked, and must refuse, until it is named above.
func TestALoginWithNoRightsGetsNothing(t *testing.T) {
	onBothProtocols(t, func(t *testing.T, s server) {
		s.Exec("CREATE TABLE vault_t (id int PRIMARY KEY, vault_c varchar(20)); CREATE DATABASE reports; EXEC sp_cdc_enable_db")
		s.Exec("EXEC sp_cdc_enable_table 'dbo', 'vault_t', 'vault_i', 1, @role_name = NULL; INSERT INTO vault_t VALUES (1, 'vault_v')")
		s.Exec("ALTER TABLE vault_t ADD COLUMN vault_d int; EXEC sp_cdc_add_subscription 'VAULT', 'shop', 'reports'; EXEC sp_cdc_map_table 'VAULT', 'vault_t'")
		s.Exec("EXEC sp_cdc_add_derived_column 'VAULT', 'vault_t', 'vault_e', 'id + 1'; EXEC sp_cdc_start_mirror 'VAULT'; EXEC sp_cdc_wait 'VAULT'")
		s.Exec("CREATE LOGIN vault_l WITH PASSWORD = 'x'; CREATE USER vault_u FOR LOGIN vault_l; CREATE LOGIN stranger WITH PASSWORD = '" + password + "'")
		clients := map[string]*client{"with no user": s.connect("stranger", password, "master"), "with no role": s.user("guest")}
		const events = "SELECT * FROM sys.cdc_events; SELECT name, state FROM sys.cdc_subscriptions; SELECT * FROM reports.dbo.vault_t"
		before := s.Query(events)

		calls, reads := map[string]string{}, functionCalls(t)
		for _, row := range s.Query("EXEC sp_help") {
			object := strings.Split(row, "|")
			name := object[1]
			if object[0] == "view" {
				if !strings.Contains(name, ".") {
					name = "sys." + name
				}
				reads = append(reads, "SELECT * FROM "+name)
				continue
			}
			var args []string
			for _, row := range s.Query("EXEC sp_help '" + name + "'") {
				if p := strings.Split(row, "|"); p[0] == "parameter" && (p[3] == "required" || p[1] == "@loginame") {
					args = append(args, p[1]+" = "+argument(p[1][1:], p[2]))
				}
			}
			calls[name] = "EXEC sys." + name + " " + strings.Join(args, ", ")
		}
		const everything = "(0x00010000000000000001, sys.fn_cdc_get_max_lsn(), 'all')"
		reads = append(reads, "SELECT * FROM cdc.vault_i_CT", "SELECT * FROM cdc.fn_cdc_get_all_changes_vault_i"+everything, "SELECT * FROM cdc.fn_cdc_get_net_changes_vault_i"+everything)
		if len(calls) < 50 || len(reads) < 40 {
			t.Fatalf("only %d procedures, and %d views and functions, were found", len(calls), len(reads))
		}

		denied := regexp.MustCompile(`^(Error|ERROR: Msg) (229|916|15247|22902|22904)\b`)
		for who, c := range clients {
			showsNothing := func(statement string) error {
				rows, err := c.try(statement)
				if shown := strings.Join(rows, "\n"); strings.Contains(strings.ToLower(shown), "vault") {
					t.Errorf("to a login %s, %s shows:\n%s", who, statement, shown)
				}
				return err
			}
			for name, call := range calls {
				if number, ok := refusedAsUnknown[name]; ok && who == "with no role" {
					c.Refuses(call, number)
				} else if err := showsNothing(call); !slices.Contains(openProcedures, name) && (err == nil || !ok && !denied.MatchString(err.Error())) {
					t.Errorf("to a login %s, %s gives %v", who, call, err)
				}
			}
			for _, read := range reads {
				if err := showsNothing(read); err != nil && who == "with no role" && !denied.MatchString(err.Error()) {
					t.Errorf("to a login %s, %s gives %v", who, read, err)
				}
			}
		}
		s.Expect(events, before...)
	})
}
