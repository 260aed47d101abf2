package dialect

import (
	"fmt"
	"strings"
	"testing"
)

func TestSecurityStatementsAreCalls(t *testing.T) {
	for text, want := range map[string]string{
		"CREATE LOGIN Ann WITH PASSWORD = N'it''s', CHECK_POLICY = OFF": "sp_addlogin loginame=Ann passwd=it's",
		`create login "a b" with password @p`:                           "sp_addlogin loginame=a b passwd=p",
		"ALTER LOGIN [ann] WITH PASSWORD = 'b' OLD_PASSWORD = 'a'":      "sp_password loginame=ann new=b old=a",
		"DROP LOGIN ann":  "sp_droplogin loginame=ann",
		"CREATE USER ann": "sp_adduser loginame=ann name_in_db=ann",
		"CREATE USER u FOR LOGIN l WITH DEFAULT_SCHEMA = [dbo]":     "sp_adduser loginame=l name_in_db=u",
		"DROP USER IF EXISTS u":                                     "sp_dropuser if_exists=1 name_in_db=u",
		"CREATE ROLE r AUTHORIZATION dbo\nDROP ROLE r":              "sp_addrole rolename=r; sp_droprole rolename=r",
		"ALTER ROLE r ADD MEMBER u; ALTER ROLE r DROP MEMBER u":     "sp_addrolemember rolename=r membername=u; sp_droprolemember rolename=r membername=u",
		"ALTER SERVER ROLE sysadmin ADD MEMBER l":                   "sp_addsrvrolemember rolename=sysadmin loginame=l",
		"ALTER SERVER ROLE sysadmin DROP MEMBER l\nGO\nDROP ROLE r": "sp_dropsrvrolemember rolename=sysadmin loginame=l; sp_droprole rolename=r",
	} {
		for _, d := range []Dialect{Postgres, MySQL, TSQL} {
			statements, err := Parse(text, d)
			var calls []string
			for _, s := range statements {
				call := s.Action.(*Exec)
				words := strings.TrimPrefix(call.Procedure, "sys.")
				for _, arg := range call.Args {
					words += fmt.Sprintf(" %s=%s", arg.Name, arg.Value.Value)
				}
				calls = append(calls, words)
			}
			if got := strings.Join(calls, "; "); got != want {
				t.Errorf("%q in %s\ngot  %s (error: %v)\nwant %s", text, d, got, err, want)
			}
		}
	}
}

func TestMalformedSecurityStatementsQuoteNothing(t *testing.T) {
	for _, text := range []string{
		"CREATE LOGIN a WITH PASSWORD = hunter2", "CREATE LOGIN a WITH PASSWORD = 'it' hunter2", "CREATE LOGIN a WITH PASSWORD = 'hunter2",
		"CREATE LOGIN a hunter2", "ALTER LOGIN a WITH PASSWORD = [hunter2]", "CREATE LOGIN a WITH PASSWORD = 'hunter2' MUST_CHANGE",
		"CREATE LOGIN a WITH PASSWORD = 'hunter2', CHECK_POLICY = ON", "CREATE USER a IDENTIFIED BY 'hunter2'", "ALTER USER a PASSWORD 'hunter2'",
		"CREATE USER a WITH PASSWORD 'hunter2'", "CREATE ROLE a LOGIN PASSWORD 'hunter2'", "ALTER ROLE a PASSWORD 'hunter2'",
		"CREATE SERVER ROLE hunter2", "DROP SERVER ROLE hunter2", "DROP LOGIN a, hunter2", "DROP LOGIN", "GRANT ALL ON *.* TO a IDENTIFIED BY 'hunter2'",
	} {
		for _, d := range []Dialect{Postgres, MySQL, TSQL} {
			_, err := Parse(text, d)
			if err == nil || strings.Contains(err.Error(), "hunter2") || err.(*LineError).Err.Hint == "" { //nolint:errorlint // Parse does not wrap
				t.Errorf("%q in %s gave %v", text, d, err)
			}
		}
	}
}
