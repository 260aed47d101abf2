package main

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"log/slog"
	"os"

	"millrace/catalog"
)

const adminLogin = "admin"

// ensureAdmin creates admin in a new instance. It returns the password if it made one up.
func ensureAdmin(cat *catalog.Catalog) (generated string, err error) {
	password := os.Getenv("MILLRACE_PASSWORD")
	if len(cat.State().Logins.All()) > 0 {
		admin, _ := cat.State().Login(adminLogin)
		// The MySQL verifier has no salt, so equal passwords give equal ones.
		if given, err := admin.WithPassword(password); err == nil && !bytes.Equal(given.MySQLNative, admin.MySQLNative) {
			slog.Warn("MILLRACE_PASSWORD counts only at the first start; admin keeps the password that it has")
		}
		return "", nil
	}
	if password == "" {
		generated = rand.Text()
		password = generated
	}
	return generated, putSysadmin(cat, adminLogin, password)
}

// renewOwner gives the owner's login a new password, so that an old copy of the folder opens nothing.
func renewOwner(cat *catalog.Catalog) (password string, err error) {
	password = rand.Text()
	return password, putSysadmin(cat, catalog.OwnerLogin, password)
}

func putSysadmin(cat *catalog.Catalog, name, password string) error {
	known, _ := cat.State().Login(name)
	login, err := catalog.Login{ID: known.ID, Name: cmp.Or(known.Name, name), Sysadmin: true}.WithPassword(password)
	if err != nil {
		return err
	}
	return cat.Update(func(state *catalog.State) error {
		state.Logins.Put(login)
		return nil
	})
}
