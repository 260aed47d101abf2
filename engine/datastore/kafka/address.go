package kafka

import (
	"cmp"
	"context"
	"crypto/tls"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sasl"
	"github.com/twmb/franz-go/pkg/sasl/plain"
	"github.com/twmb/franz-go/pkg/sasl/scram"

	"millrace/engine/change"
	"millrace/engine/datastore"
)

// address is a datastore's URL, taken apart.
type address struct {
	brokers []string
	// shown is the URL without its secrets.
	shown string
	tls   *tls.Config
	sasl  sasl.Mechanism
	// partitions and replicas are those of a new topic; -1 for the broker's default.
	partitions  int32
	replicas    int16
	schemas     bool
	compression kgo.CompressionCodec
}

var urlOptions = []string{
	"sslmode", "sslrootcert", "sslcert", "sslkey", "sasl", "password", "password_env", "password_file",
	"schemas", "partitions", "replication_factor", "compression",
}

// errMalformed never repeats the URL: one that does not parse has its password anywhere.
var errMalformed = change.InvalidArgument.Errorf("that is not a valid Kafka URL").Hintf(
	"Write kafka://host:9092,other:9092, or kafka://user:password@host:9092. In the password, write @ : / ? # %% and space as %%40 %%3A %%2F %%3F %%23 %%25 and %%20.")

const brokerSyntax = `(?:[\w.-]+|\[[\da-fA-F:.]+\])(?::\d{1,5})?`

// urlSyntax takes out the list of brokers, which is no host to net/url.
var urlSyntax = regexp.MustCompile(`^(?i:kafka)://([^/?#]*@)?(` + brokerSyntax + `(?:,\s*` + brokerSyntax + `)*)/?(\?[^#]*)?$`)

func parseAddress(text string) (a address, _ error) {
	parts := urlSyntax.FindStringSubmatch(strings.TrimSpace(text))
	if parts == nil {
		return a, errMalformed
	}
	u, err := url.Parse("kafka://" + parts[1] + "brokers" + parts[3])
	if err != nil {
		return a, errMalformed
	}
	query, err := url.ParseQuery(u.RawQuery)
	if err != nil {
		return a, errMalformed
	}
	for option := range maps.Keys(query) {
		if !slices.Contains(urlOptions, option) {
			return a, change.InvalidArgument.Errorf("the URL has an option that a Kafka datastore does not take").Hintf("It takes %s.", strings.Join(urlOptions, ", "))
		}
	}
	if err := cmp.Or(a.secure(query), a.logIn(u), a.shape(query)); err != nil {
		return a, err
	}
	a.brokers, a.shown = strings.Fields(strings.ReplaceAll(parts[2], ",", " ")), "kafka://"
	if name := u.User.Username(); name != "" {
		a.shown += url.User(name).String() + "@"
	}
	if query.Has("password") {
		query.Del("password")
		u.RawQuery = query.Encode()
	}
	a.shown += strings.Join(a.brokers, ",") + strings.TrimSuffix("?"+u.RawQuery, "?")
	return a, nil
}

// choose returns what an option's word stands for.
func choose[T any](query url.Values, option, usual string, meanings map[string]T) (T, error) {
	meaning, known := meanings[strings.ToLower(cmp.Or(query.Get(option), usual))]
	if !known {
		return meaning, change.InvalidArgument.Errorf("the URL's %s is not known", option).Hintf("Write one of %s.", strings.Join(slices.Sorted(maps.Keys(meanings)), ", "))
	}
	return meaning, nil
}

// secure has no sslmode=prefer, since a broker's port either has TLS or does not.
func (a *address) secure(query url.Values) (err error) {
	mode, err := choose(query, "sslmode", "disable", map[string]string{"disable": "disable", "require": "require", "verify-full": "verify-full"})
	if err != nil {
		return err
	}
	if a.tls, err = datastore.TLS(mode, query.Get("sslrootcert")); err != nil || !query.Has("sslcert") && !query.Has("sslkey") {
		return err
	}
	if a.tls == nil {
		return change.InvalidArgument.Errorf("sslcert and sslkey would not be used with this sslmode").Hintf("Add sslmode=verify-full.")
	}
	a.tls.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) {
		pair, err := tls.LoadX509KeyPair(query.Get("sslcert"), query.Get("sslkey"))
		if err != nil {
			return nil, change.LoginRefused.Errorf("cannot read the URL's sslcert and sslkey: %v", err).Hintf("Give the full paths of two PEM files that millrace serve may read.")
		}
		return &pair, nil
	}
	return nil
}

func (a *address) logIn(u *url.URL) error {
	query, user := u.Query(), u.User.Username()
	kept, err := datastore.KeptPasswordOf(u)
	if err != nil {
		return err
	}
	inline, _ := u.User.Password()
	inline = cmp.Or(inline, query.Get("password"))
	if hasPassword := inline != "" || kept != (datastore.KeptPassword{}); user == "" && !hasPassword && !query.Has("sasl") {
		return nil
	} else if user == "" || !hasPassword {
		return change.InvalidArgument.Errorf("SASL needs both a user and a password").Hintf("Write kafka://user:password@host:9092, or leave both out.")
	}
	forScram := func(context.Context) (scram.Auth, error) {
		password, err := kept.Read(inline)
		return scram.Auth{User: user, Pass: password}, err
	}
	forPlain := func(context.Context) (plain.Auth, error) {
		password, err := kept.Read(inline)
		return plain.Auth{User: user, Pass: password}, err
	}
	a.sasl, err = choose(query, "sasl", "scram-sha-512", map[string]sasl.Mechanism{
		"plain": plain.Plain(forPlain), "scram-sha-256": scram.Sha256(forScram), "scram-sha-512": scram.Sha512(forScram),
	})
	return err
}

// shape reads the options for topics and records.
func (a *address) shape(query url.Values) (err error) {
	count := func(option string) int16 {
		n, bad := strconv.ParseInt(query.Get(option), 10, 16)
		if !query.Has(option) {
			return -1
		} else if bad != nil || n < 1 {
			err = change.InvalidArgument.Errorf("the URL's %s is not a number from 1 to 32767", option).Hintf("Leave it out to have the broker's default.")
		}
		return int16(n)
	}
	if a.partitions, a.replicas = int32(count("partitions")), count("replication_factor"); err != nil {
		return err
	}
	if a.schemas, err = choose(query, "schemas", "true", map[string]bool{"true": true, "false": false}); err != nil {
		return err
	}
	a.compression, err = choose(query, "compression", "snappy", map[string]kgo.CompressionCodec{
		"none": kgo.NoCompression(), "gzip": kgo.GzipCompression(), "snappy": kgo.SnappyCompression(), "lz4": kgo.Lz4Compression(), "zstd": kgo.ZstdCompression(),
	})
	return err
}

func (a address) options() []kgo.Opt {
	options := []kgo.Opt{kgo.SeedBrokers(a.brokers...)}
	if a.tls != nil {
		options = append(options, kgo.DialTLSConfig(a.tls))
	}
	if a.sasl != nil {
		options = append(options, kgo.SASL(a.sasl))
	}
	return options
}
