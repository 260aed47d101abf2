package engine

import (
	"fmt"
	"testing"

	"millrace/engine/change"
	"millrace/engine/datastore"
)

func listingOf(names ...[2]string) datastore.Listing {
	listing := datastore.Listing{DefaultSchema: "public", Lowers: true, Schemas: []string{"public", "Sales", "a.b"}}
	for _, name := range names {
		listing.Tables = append(listing.Tables, datastore.Listed{Name: change.TableName{Schema: name[0], Name: name[1]}})
	}
	return listing
}

var sampleListing = listingOf(
	[2]string{"public", "orders"}, [2]string{"public", "Item"}, [2]string{"public", "ITEM"}, [2]string{"public", "order lines"},
	[2]string{"Sales", "Leads"}, [2]string{"a.b", `say "hi"`}, [2]string{"a.b", "*"}, [2]string{"a.b", "x]y"},
)

func TestPatternsFindTables(t *testing.T) {
	const refused = "refused"
	for typed, want := range map[string]string{
		"orders":               "[public.orders]",
		" PUBLIC . Orders\r\n": "[public.orders]",
		"[public].[orders]":    "[public.orders]",
		`"Orders"`:             "[]",
		"order lines":          "[public.order lines]",
		"Item":                 "[public.Item]",
		`"ITEM"`:               "[public.ITEM]",
		"item":                 refused,
		"sales.*":              "[Sales.Leads]",
		"nowhere.*":            "[]",
		`"a.b"."say ""hi"""`:   `[a.b.say "hi"]`,
		`"a.b"."*"`:            "[a.b.*]",
		`[a.b].[x]]y]`:         "[a.b.x]y]",
		"":                     refused,
		"public.":              refused,
		"shop.public.orders":   refused,
		`"orders`:              refused,
		"orders\x00":           refused,
	} {
		var found []datastore.Listed
		p, err := parsePattern(typed)
		if err == nil {
			_, found, err = p.find(sampleListing)
		}
		names := []change.TableName{}
		for _, table := range found {
			names = append(names, table.Name)
		}
		got := fmt.Sprint(names)
		if change.InvalidArgument.Matches(err) {
			got = refused
		}
		if got != want {
			t.Errorf("%q: got %s (%v), want %s", typed, got, err, want)
		}
	}
}

func TestPatternsNameTargets(t *testing.T) {
	for typed, want := range map[string]string{
		"Orders":       "public.orders",
		"sales.LEADS":  "Sales.Leads",
		"Archive.Copy": "archive.copy",
		`Sales."Copy"`: "Sales.Copy",
		"sales.*":      "Sales.Source",
	} {
		p, err := parsePattern(typed)
		if err != nil {
			t.Fatal(err)
		}
		if got, err := p.target(sampleListing, change.TableName{Schema: "s", Name: "Source"}); got.String() != want || err != nil {
			t.Errorf("%q: got %s (%v), want %s", typed, got, err, want)
		}
	}
}
