package main

import (
	"bytes"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"time"

	"github.com/natefinch/atomic"

	"millrace/engine/change"
)

// serverTLS loads the given certificate or, if none is given, the instance's own.
func serverTLS(in instance, certFile, keyFile string) (*tls.Config, error) {
	cure := "Give --tls-cert and --tls-key a certificate and its unencrypted key, both in PEM, or leave both out."
	switch {
	case certFile == "" && keyFile == "":
		certFile, keyFile = filepath.Join(in.dir, "tls.crt"), filepath.Join(in.dir, "tls.key")
		cure = fmt.Sprintf("Delete %s, and the next start makes a new one.", certFile)
		if _, err := os.Stat(certFile); errors.Is(err, fs.ErrNotExist) {
			if err := selfSign(certFile, keyFile); err != nil {
				return nil, fmt.Errorf("cannot make a certificate: %w", err)
			}
		}
	case certFile == "" || keyFile == "":
		return nil, change.InvalidArgument.Errorf("only one of --tls-cert and --tls-key was given").Hintf("%s", cure)
	}
	cert, err := tls.LoadX509KeyPair(certFile, keyFile)
	if err != nil {
		return nil, change.InvalidArgument.Errorf("cannot use the certificate %s with the key %s: %v", certFile, keyFile, err).Hintf("%s", cure)
	}
	return &tls.Config{Certificates: []tls.Certificate{cert}, MinVersion: tls.VersionTLS12}, nil
}

// selfSign writes the certificate last, so that after a crash there is never one without its key.
func selfSign(certFile, keyFile string) error {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return err
	}
	template := &x509.Certificate{
		Subject:     pkix.Name{CommonName: "Millrace"},
		NotBefore:   time.Now().AddDate(0, 0, -1), // for clients whose clocks are behind
		NotAfter:    time.Now().AddDate(20, 0, 0),
		KeyUsage:    x509.KeyUsageDigitalSignature,
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
		DNSNames:    []string{"localhost"},
		IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1), net.IPv6loopback},
	}
	if host, err := os.Hostname(); err == nil {
		template.DNSNames = append(template.DNSNames, host)
	}
	certDER, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	if err != nil {
		return err
	}
	keyDER, err := x509.MarshalPKCS8PrivateKey(key)
	if err != nil {
		return err
	}
	if err := writePEM(keyFile, "PRIVATE KEY", keyDER); err != nil {
		return err
	}
	return writePEM(certFile, "CERTIFICATE", certDER)
}

func writePEM(path, kind string, der []byte) error {
	return atomic.WriteFile(path, bytes.NewReader(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der})))
}
