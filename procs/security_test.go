package procs

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/uuid"

	"millrace/catalog"
	"millrace/engine"
	"millrace/engine/change"
)

// secured is the real procedures over a catalog with the databases shop and reports. No engine runs,
// so only calls that stay in the catalog, or that are refused, can be made.
type secured struct {
	*Registry
	t *testing.T
}

func newSecured(t *testing.T) secured {
	cat := testRegistry(t).catalog
	if err := cat.Update(func(s *catalog.State) error {
		s.Datastores.Delete(catalog.Datastore{})
		shop, reports := catalog.Datastore{ID: uuid.New(), Name: "shop"}, catalog.Datastore{ID: uuid.New(), Name: "reports"}
		s.Datastores.Put(shop)
		s.Datastores.Put(reports)
		return s.AddSubscription(catalog.Subscription{ID: uuid.New(), Name: "FINANCE", Source: shop.ID, Target: reports.ID})
	}); err != nil {
		t.Fatal(err)
	}
	return secured{New(&engine.Engine{Config: engine.Config{Catalog: cat}}), t}
}

func (s secured) as(login, database string) Caller {
	l, _ := s.catalog.State().Login(login)
	return Caller{Login: l.Name, LoginID: l.ID, Database: database}
}

// call runs a procedure's name and arguments, split at spaces, and checks its error number, which is 0 for none.
func (s secured) call(caller Caller, words string, want uint16) (said string) {
	s.t.Helper()
	name, rest, _ := strings.Cut(words, " ")
	var args []Arg
	for word := range strings.FieldsSeq(rest) {
		args = append(args, Arg{Value: TextValue(word), Default: word == "DEFAULT"})
	}
	_, err := s.Exec(s.t.Context(), caller, name, args, new(transcript))
	if numberOf(err) != want {
		s.t.Fatalf("%s as %s gave %v, want error %d", words, caller.Login, err, want)
	}
	if err != nil {
		return err.Error()
	}
	return ""
}

func numberOf(err error) uint16 {
	if err == nil {
		return 0
	}
	return change.Explain(err).Code.Number
}

// member makes a login, with a user in shop that is in role, unless that is empty.
func (s secured) member(login, role string) Caller {
	s.t.Helper()
	s.call(admin, "sp_addlogin "+login+" pass", 0)
	s.call(s.as("admin", "shop"), "sp_adduser "+login+" DEFAULT "+role, 0)
	return s.as(login, "shop")
}

func TestAuthorize(t *testing.T) {
	s := newSecured(t)
	for caller, want := range map[Caller][4]uint16{
		s.as("admin", "shop"):               {0, 0, 0, 0},
		s.member("owner", "db_owner"):       {0, 0, 0, 0},
		s.member("ann", "db_datareader"):    {0, 0, 229, 262},
		s.member("bob", "db_datawriter"):    {0, 229, 0, 262},
		s.member("guest", ""):               {0, 229, 229, 262},
		s.as("owner", "reports"):            {916, 916, 916, 916},
		s.as("owner", "MSDB"):               {0, 0, 229, 262},
		{Login: "gone", Database: "master"}: {229, 229, 229, 229},
	} {
		var got [4]uint16
		for i, action := range []Action{Use, Read, Write, Define} {
			got[i] = numberOf(s.Authorize(caller, action, "dbo.orders"))
		}
		if got != want {
			t.Errorf("%s in %s got %v, want %v", caller.Login, caller.Database, got, want)
		}
	}
}

func TestWhoMayChangeRights(t *testing.T) {
	s := newSecured(t)
	owner, ann := s.member("owner", "db_owner"), s.member("ann", "db_datareader")
	for _, words := range []string{"sp_addlogin bob pass", "sp_droplogin ann", "sp_addsrvrolemember owner sysadmin", "sp_dropsrvrolemember admin sysadmin"} {
		s.call(owner, words, 15247)
	}
	for _, words := range []string{"sp_adduser reader", "sp_addrole r", "sp_addrolemember r reader", "sp_droprolemember r reader", "sp_droprole r", "sp_dropuser reader"} {
		s.call(ann, words, 15247)
		s.call(s.as("owner", "reports"), words, 15247)
		s.call(admin, words, change.NotSupported.Number)
		s.call(owner, words, 0)
	}
	s.call(owner, "sp_droprole r", 15151)
	s.call(owner, "sp_droprole r 1", 0)
	s.call(admin, "sp_addsrvrolemember ann dbcreator", 15412)

	s.call(owner, "sp_adduser reader DEFAULT missing", 15014)
	s.call(s.as("reader", "shop"), "sp_help", 916)
}

func TestPasswordChanges(t *testing.T) {
	s := newSecured(t)
	ann := s.member("ann", "db_owner")
	said := s.call(ann, "sp_password wrong-one hunter2", 15151) + s.call(ann, "sp_password DEFAULT hunter2 admin", 15151) +
		s.call(admin, "sp_password DEFAULT ann hunter2", 15151) + s.call(admin, "sp_addlogin ann hunter2", 15025) +
		s.call(admin, "sp_addlogin bob "+strings.Repeat("hunter2", 20), 8114)
	s.call(ann, "sp_password pass hunter1", 0)
	s.call(admin, "sp_password hunter1 hunter2 ANN", 0)
	s.call(ann, "sp_help", 0)
	events, _ := s.catalog.Events()
	for _, e := range events {
		said += e.Message
	}
	login, _ := s.catalog.State().Login("ann")
	if !login.HasPassword("hunter2") || strings.Contains(said, "hunter") || !strings.Contains(said, "admin set the password of ann") {
		t.Errorf("the errors and events are: %s", said)
	}
}

func TestAnOldConnectionGainsNothingFromANamesake(t *testing.T) {
	s := newSecured(t)
	old := s.member("ann", "db_owner")
	s.call(admin, "sp_droplogin ann", 0)
	s.member("ann", "db_owner")
	s.call(admin, "sp_addsrvrolemember ann sysadmin", 0)
	for _, proc := range s.procs {
		s.call(old, proc.Name, 229)
	}
	for _, view := range s.views {
		if _, err := s.read(t.Context(), old, view); numberOf(err) != 229 {
			t.Errorf("reading %s gave %v", view.Name, err)
		}
	}
}

func TestSubscriptionProceduresNeedBothDatabases(t *testing.T) {
	s := newSecured(t)
	s.call(admin, "sp_addlogin target pass", 0)
	s.call(s.as("admin", "reports"), "sp_adduser target DEFAULT db_owner", 0)
	for _, caller := range []Caller{s.member("source", "db_owner"), s.as("target", "reports"), reader} {
		s.call(caller, "sp_cdc_add_subscription new shop reports", 22904)
		s.call(caller, "sp_cdc_add_subscription new shop master", 22904)
		for _, proc := range s.procs {
			if proc.ParamIndex(0, "subscription") != 0 || proc.Name == "sp_cdc_add_subscription" {
				continue
			}
			required := slices.DeleteFunc(slices.Clone(proc.Params), func(p Param) bool { return p.Default != nil })
			rest := strings.Repeat(" 1", len(required)-1)
			s.call(caller, proc.Name+" finance"+rest, 22904)
			s.call(caller, proc.Name+" missing"+rest, 22904)
		}
	}
}
