package datastore

import (
	"net/url"
	"os"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"

	"millrace/engine/change"
)

// KeptPassword is where a password is kept outside its URL. It is read for each connection, so it can be rotated.
type KeptPassword struct{ file, env string }

// KeptPasswordOf reads a URL's options password_file and password_env.
func KeptPasswordOf(u *url.URL) (KeptPassword, error) {
	query := u.Query()
	k := KeptPassword{query.Get("password_file"), query.Get("password_env")}
	_, inline := u.User.Password()
	if given := []bool{inline || query.Has("password"), k.file != "", k.env != ""}; len(slices.DeleteFunc(given, func(b bool) bool { return !b })) > 1 {
		return k, change.InvalidArgument.Errorf("the URL gives its password in more than one way").
			Hintf("Keep one of the password itself, password_file and password_env.")
	}
	return k, nil
}

// Read returns the password, which is inline if none is kept elsewhere.
func (k KeptPassword) Read(inline string) (string, error) {
	switch {
	case k.file != "":
		return readPassword(k.file)
	case k.env != "":
		password, ok := os.LookupEnv(k.env)
		if !ok {
			return "", change.LoginRefused.Errorf("the variable %s, which password_env names, is not set", k.env).
				Hintf("Set it in the environment of millrace serve, and start that again.")
		}
		return password, nil
	}
	return inline, nil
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
