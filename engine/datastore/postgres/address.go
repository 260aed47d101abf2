package postgres

import (
	"net/url"
	"os"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgxpool"
	"golang.org/x/text/encoding/unicode"

	"millrace/engine/change"
)

// address is a datastore's URL, taken apart.
type address struct {
	config *pgxpool.Config
	// shown is the URL without its secrets.
	shown string
	// The password can be kept outside the URL. It is then read for each connection, so it can be rotated.
	passwordFile, passwordEnv string
}

// parseAddress never repeats the URL in an error: one that does not parse has its password anywhere.
func parseAddress(text string) (address, error) {
	malformed := change.InvalidArgument.Errorf("that is not a valid PostgreSQL URL").Hintf(
		"Write postgres://user:password@host:5432/database. In the password, write @ : / ? # %% and space as %%40 %%3A %%2F %%3F %%23 %%25 and %%20.")
	text = strings.TrimSpace(text)
	u, err := url.Parse(text)
	if err != nil || u.Opaque != "" || strings.Contains(text, "#") || strings.ContainsAny(u.EscapedPath(), "@=") {
		return address{}, malformed
	}
	query, err := url.ParseQuery(u.RawQuery)
	if err != nil || u.User == nil && u.Path == "" && strings.Contains(u.RawQuery, "@") {
		return address{}, malformed
	}
	a := address{passwordFile: query.Get("password_file"), passwordEnv: query.Get("password_env")}
	_, inline := u.User.Password()
	if given := []bool{inline || query.Has("password"), a.passwordFile != "", a.passwordEnv != ""}; len(slices.DeleteFunc(given, func(b bool) bool { return !b })) > 1 {
		return address{}, change.InvalidArgument.Errorf("the URL gives its password in more than one way").
			Hintf("Keep one of the password itself, password_file and password_env.")
	}

	shown := without(*u, "password", "sslpassword")
	if u.User != nil {
		shown.User = url.User(u.User.Username())
	}
	a.shown = shown.String()
	if a.config, err = pgxpool.ParseConfig(without(*u, "password_file", "password_env").String()); err != nil {
		_, cause, _ := strings.Cut(err.Error(), "`: ")
		return address{}, change.InvalidArgument.Errorf("cannot use the URL %s: %s", a.shown, cause).
			Hintf("It takes the options of a libpq URL, and password_file or password_env.")
	}
	return a, nil
}

// without drops options from a URL, and leaves the others as they were typed.
func without(u url.URL, options ...string) *url.URL {
	u.RawQuery = strings.Join(slices.DeleteFunc(strings.Split(u.RawQuery, "&"), func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		name, _ = url.QueryUnescape(name)
		return slices.Contains(options, strings.ToLower(name))
	}), "&")
	return &u
}

func (a address) password() (string, error) {
	switch {
	case a.passwordFile != "":
		return readPassword(a.passwordFile)
	case a.passwordEnv != "":
		password, ok := os.LookupEnv(a.passwordEnv)
		if !ok {
			return "", change.LoginRefused.Errorf("the variable %s, which password_env names, is not set", a.passwordEnv).
				Hintf("Set it in the environment of millrace serve, and start that again.")
		}
		return password, nil
	}
	return a.config.ConnConfig.Password, nil
}

func readPassword(path string) (string, error) {
	const maxBytes = 64 << 10
	refuse := func(cause any) error {
		return change.LoginRefused.Errorf("cannot read the password_file %s: %v", path, cause).
			Hintf("Put the password alone in a UTF-8 file that millrace serve may read, and give its full path.")
	}
	if info, err := os.Stat(path); err == nil && (!info.Mode().IsRegular() || info.Size() > maxBytes) {
		return "", refuse("it is not a small, ordinary file")
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return "", refuse(err)
	}
	text, err := unicode.UTF8BOM.NewDecoder().String(string(data))
	password := strings.TrimRight(text, "\r\n")
	if err != nil || password == "" || strings.ContainsAny(password, "\x00\r\n\uFFFD") {
		return "", refuse("it does not hold one line of UTF-8 text")
	}
	return password, nil
}
