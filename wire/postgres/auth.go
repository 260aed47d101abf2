package postgres

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base32"
	"strings"

	"github.com/jackc/pgproto3/v2"
	"github.com/xdg-go/scram"

	"millrace/catalog"
)

const mechanism = "SCRAM-SHA-256"

// authenticate has the client prove that it knows the login's password.
func (c *conn) authenticate(login string) error {
	if login == "" {
		return protocolViolation.Errorf("the start-up packet names no user").Hintf("Give the client a user name, such as admin.")
	}
	var known bool
	c.login, known = c.server.Sessions.Login(login)
	// SCRAM carries a name too, which PostgreSQL's clients leave empty.
	verifier, err := scram.SHA256.NewServer(func(string) (scram.StoredCredentials, error) { return c.server.credentials(login, c.login, known), nil })
	if err != nil {
		return err
	}
	exchange := verifier.NewConversation()

	first, err := ask[*pgproto3.SASLInitialResponse](c, pgproto3.AuthTypeSASL, &pgproto3.AuthenticationSASL{AuthMechanisms: []string{mechanism}})
	if err != nil {
		return err
	}
	challenge, err := exchange.Step(string(first.Data))
	if err != nil || first.AuthMechanism != mechanism {
		return notSCRAM()
	}
	proof, err := ask[*pgproto3.SASLResponse](c, pgproto3.AuthTypeSASLContinue, &pgproto3.AuthenticationSASLContinue{Data: []byte(challenge)})
	if err != nil {
		return err
	}
	signature, err := exchange.Step(string(proof.Data))
	right := err == nil && exchange.Valid()
	if err := c.Judge(login, right); err != nil {
		return err
	}
	if !right {
		return loginFailed.Errorf("password authentication failed for login %q", login).Hintf("Check the login's name and its password.")
	}
	c.send(&pgproto3.AuthenticationSASLFinal{Data: []byte(signature)})
	c.send(&pgproto3.AuthenticationOk{})
	return c.Seat(c.login)
}

// ask sends one step of the exchange and returns the answer, which must be an M.
func ask[M pgproto3.FrontendMessage](c *conn, step uint32, request pgproto3.BackendMessage) (answer M, err error) {
	c.send(request)
	if err := c.flush(); err != nil {
		return answer, err
	}
	if err := c.backend.SetAuthType(step); err != nil {
		return answer, err
	}
	msg, err := c.receive()
	if err != nil {
		return answer, err
	}
	answer, ok := msg.(M)
	if !ok {
		return answer, notSCRAM()
	}
	return answer, nil
}

func notSCRAM() error {
	return protocolViolation.Errorf("the client did not log in with %s", mechanism).
		Hintf("Use a driver made for PostgreSQL 10 or later, without channel binding.")
}

// credentials gives an unknown login a steady salt of its own, so that nothing in the exchange
// tells it from one that exists.
func (s *server) credentials(name string, login catalog.Login, known bool) scram.StoredCredentials {
	if !known {
		login = s.decoy
		mac := hmac.New(sha256.New, login.SCRAM.ServerKey)
		mac.Write([]byte(strings.ToLower(name)))
		login.SCRAM.Salt = base32.StdEncoding.AppendEncode(nil, mac.Sum(nil))[:len(login.SCRAM.Salt)]
	}
	v := login.SCRAM
	return scram.StoredCredentials{
		KeyFactors: scram.KeyFactors{Salt: string(v.Salt), Iters: v.Iterations},
		StoredKey:  v.StoredKey, ServerKey: v.ServerKey,
	}
}
