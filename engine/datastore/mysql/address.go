package mysql

import (
	"cmp"
	"crypto/tls"
	"maps"
	"net"
	"net/url"
	"slices"
	"strings"

	"millrace/engine/change"
	"millrace/engine/datastore"
)

// address is a datastore's URL, taken apart.
type address struct {
	hostPort, user, database string
	// shown is the URL without its secrets.
	shown    string
	password string
	kept     datastore.KeptPassword
	// tls is nil for a connection in the clear, which optional also allows if the server has no TLS.
	tls      *tls.Config
	optional bool
}

var urlOptions = []string{"password", "password_env", "password_file", "sslmode", "sslrootcert"}

// parseAddress never repeats the URL in an error: one that does not parse has its password anywhere.
func parseAddress(text string) (a address, _ error) {
	malformed := change.InvalidArgument.Errorf("that is not a valid MySQL URL").Hintf(
		"Write mysql://user:password@host:3306/database. In the password, write @ : / ? # %% and space as %%40 %%3A %%2F %%3F %%23 %%25 and %%20.")
	text = strings.TrimSpace(text)
	u, err := url.Parse(text)
	if err != nil || u.Opaque != "" || u.Hostname() == "" || u.User.Username() == "" || strings.Contains(text, "#") || strings.ContainsAny(u.EscapedPath(), "@=") {
		return a, malformed
	}
	query, err := url.ParseQuery(u.RawQuery)
	if err != nil {
		return a, malformed
	}
	if a.database = strings.TrimPrefix(u.Path, "/"); a.database == "" {
		return a, change.InvalidArgument.Errorf("that MySQL URL names no database").Hintf("%s", malformed.Hint)
	}
	for option := range maps.Keys(query) {
		if !slices.Contains(urlOptions, option) {
			return a, change.InvalidArgument.Errorf("the URL has an option that a MySQL datastore does not take").Hintf("It takes %s.", strings.Join(urlOptions, ", "))
		}
	}
	if a.kept, err = datastore.KeptPasswordOf(u); err != nil {
		return a, err
	}
	inline, _ := u.User.Password()
	a.hostPort, a.user, a.password = net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), "3306")), u.User.Username(), cmp.Or(inline, query.Get("password"))
	if u.User = url.User(a.user); query.Has("password") {
		query.Del("password")
		u.RawQuery = query.Encode()
	}
	a.shown = u.String()
	mode := cmp.Or(query.Get("sslmode"), "prefer")
	if a.tls, err = datastore.TLS(mode, query.Get("sslrootcert")); mode == "verify-full" && err == nil {
		a.tls.ServerName = u.Hostname()
	}
	a.optional = mode == "prefer"
	return a, err
}
