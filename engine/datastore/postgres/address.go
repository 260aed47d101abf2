package postgres

import (
	"net/url"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgxpool"

	"millrace/engine/change"
	"millrace/engine/datastore"
)

// address is a datastore's URL, taken apart.
type address struct {
	config *pgxpool.Config
	// shown is the URL without its secrets.
	shown string
	kept  datastore.KeptPassword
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
	_, err = url.ParseQuery(u.RawQuery)
	if err != nil || u.User == nil && u.Path == "" && strings.Contains(u.RawQuery, "@") {
		return address{}, malformed
	}
	var a address
	if a.kept, err = datastore.KeptPasswordOf(u); err != nil {
		return address{}, err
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

func (a address) password() (string, error) { return a.kept.Read(a.config.ConnConfig.Password) }
