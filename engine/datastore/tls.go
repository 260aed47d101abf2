package datastore

import (
	"crypto/tls"
	"crypto/x509"
	"os"

	"millrace/engine/change"
)

// TLS gives a URL's sslmode and sslrootcert the meanings that they have for PostgreSQL. It returns nil for disable.
func TLS(mode, rootFile string) (*tls.Config, error) {
	switch {
	case rootFile != "" && mode != "verify-full":
		return nil, change.InvalidArgument.Errorf("sslrootcert would not be used with this sslmode").Hintf("Add sslmode=verify-full.")
	case mode == "disable":
		return nil, nil //nolint:nilnil // no TLS
	case mode == "prefer" || mode == "require":
		return &tls.Config{InsecureSkipVerify: true}, nil //nolint:gosec // these modes encrypt and do not verify
	case mode != "verify-full":
		return nil, change.InvalidArgument.Errorf("the URL's sslmode is not known").Hintf("Write disable, prefer, require or verify-full.")
	}
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	if rootFile != "" {
		config.RootCAs = x509.NewCertPool()
		if roots, err := os.ReadFile(rootFile); err != nil || !config.RootCAs.AppendCertsFromPEM(roots) {
			return nil, change.InvalidArgument.Errorf("cannot read certificates from the sslrootcert %s", rootFile).Hintf("Give the full path of a PEM file that millrace serve may read.")
		}
	}
	return config, nil
}
