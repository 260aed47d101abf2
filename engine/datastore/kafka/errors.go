package kafka

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"strings"

	"github.com/twmb/franz-go/pkg/kerr"

	"millrace/engine/change"
	"millrace/engine/datastore"
)

const grants = "Allow the login Describe, DescribeConfigs, Create and Write on its topics, those and Read on " + datastore.BookmarkTable +
	", and Describe and Write on the transactional ids that begin with " + transactionalPrefix + "."

// lasting has the cure for each refusal that trying again would only meet again.
var lasting = map[*kerr.Error]string{
	kerr.TopicAuthorizationFailed:           grants,
	kerr.ClusterAuthorizationFailed:         grants,
	kerr.TransactionalIDAuthorizationFailed: grants,
	kerr.InvalidTopicException:              "Give another @target_table. Kafka takes names that differ only in a period and an underscore for one.",
	kerr.InvalidPartitions:                  "Give other partitions in the datastore's URL.",
	kerr.InvalidReplicationFactor:           "Give a replication_factor in the datastore's URL, no greater than the number of brokers.",
	kerr.PolicyViolation:                    "Create the topic yourself, or give partitions and a replication_factor in the datastore's URL.",
	kerr.InvalidConfig:                      "Create the topic yourself.",
	kerr.InvalidRecord:                      "Look to the topic's settings. One that is compacted needs a key in each record.",
	kerr.InvalidTransactionTimeout:          fmt.Sprintf("Raise the brokers' transaction.max.timeout.ms to %d.", transactionTimeout.Milliseconds()),
	kerr.UnsupportedCompressionType:         "Give another compression in the datastore's URL.",
	kerr.UnsupportedVersion:                 "Upgrade the brokers.",
}

// explain turns what the client reports into the engine's errors. Whatever is not known to last is passing.
func (d *Datastore) explain(failure *error) {
	err, brokers := *failure, strings.Join(d.address.brokers, ", ")
	if _, ours := errors.AsType[*change.Error](err); ours || err == nil || errors.Is(err, context.Canceled) {
		return
	}
	refusal, _ := errors.AsType[*kerr.Error](err)
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	switch {
	case untrusted:
		*failure = change.LoginRefused.Errorf("cannot trust Kafka at %s: %v", brokers, err).Hintf("Give its authority's certificate as sslrootcert in the URL.")
	case refusal == kerr.SaslAuthenticationFailed || refusal == kerr.UnsupportedSaslMechanism || refusal == kerr.IllegalSaslState:
		*failure = change.LoginRefused.Errorf("Kafka at %s refused the login: %v", brokers, refusal).Hintf("Check the user, the password and sasl in the URL.")
	case lasting[refusal] != "":
		*failure = change.TargetNotReady.Errorf("Kafka refused: %v", err).Hintf("%s", lasting[refusal])
	case refusal == kerr.CoordinatorNotAvailable:
		*failure = change.Unreachable.Errorf("Kafka at %s has no coordinator for transactions", brokers).
			Hintf("With fewer than three brokers, lower their transaction.state.log.replication.factor and transaction.state.log.min.isr.")
	case refusal == kerr.InvalidProducerEpoch || refusal == kerr.ProducerFenced:
		*failure = change.Unreachable.Errorf("Kafka has ended our transaction: it timed out, or another Millrace has taken over")
	case errors.Is(err, context.DeadlineExceeded):
		*failure = change.Unreachable.Errorf("Kafka at %s has not answered for %s", brokers, patience).Hintf("Check that the brokers run, and that their advertised listeners can be reached.")
	case refusal != nil:
		*failure = change.Unreachable.Errorf("Kafka at %s cannot take that just now: %v", brokers, refusal.Message)
	default:
		*failure = change.Unreachable.Errorf("cannot reach Kafka at %s: %v", brokers, err).Hintf("Check that the brokers run, and the URL's ports, sslmode and login.")
	}
}
