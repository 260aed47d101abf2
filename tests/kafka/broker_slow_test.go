//go:build slow

package kafka_test

import (
	"testing"

	"millrace/tests/rig"
)

func TestOnARealBroker(t *testing.T) {
	for name, test := range map[string]func(*testing.T, broker){
		"kills":        func(t *testing.T, b broker) { testKills(t, b, 9, 120_000) },
		"large record": testLargeRecord,
		"fencing":      testFencing,
	} {
		t.Run(name, func(t *testing.T) { test(t, rig.StartKafka(t)) })
	}
}

func TestTLSAndSASLOnARealBroker(t *testing.T) {
	_, pemFile := certificate(t)
	b := rig.StartKafka(t, rig.SecureListener("SASL_SSL"), rig.ScramUser("SCRAM-SHA-512", "millrace"), rig.BrokerProperties(rig.Properties{
		"listener.name.secure.ssl.keystore.type": "PEM", "listener.name.secure.ssl.keystore.location": pemFile,
		"listener.name.secure.sasl.enabled.mechanisms":        "SCRAM-SHA-512",
		"listener.name.secure.scram-sha-512.sasl.jaas.config": "org.apache.kafka.common.security.scram.ScramLoginModule required;",
	}))
	testLogins(t, b.SecureAddr(), pemFile, loginRefused)
	if records := rig.TopicsAt(t, b.Addr()).Read("FEED.dbo.notes"); len(records) != 2 {
		t.Errorf("the topic has %d records", len(records))
	}
}
