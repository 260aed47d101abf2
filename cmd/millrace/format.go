package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"
	"github.com/rivo/uniseg"
)

// resultSet is the part of pgconn.ResultReader that formats read. Its values are in the text format.
type resultSet interface {
	FieldDescriptions() []pgconn.FieldDescription
	NextRow() bool
	Values() [][]byte
}

// A format prints one result set. A failure to write shows when w is flushed.
type format func(w *bufio.Writer, result resultSet)

var formats = map[string]format{"table": printTable, "plain": printPlain, "csv": printCSV, "json": printJSON}

// cellText writes binary as T-SQL does, so that it can be pasted into the next statement.
func cellText(field pgconn.FieldDescription, value []byte) string {
	if value == nil {
		return "NULL"
	}
	if field.DataTypeOID == pgtype.ByteaOID {
		return "0x" + strings.ToUpper(strings.TrimPrefix(string(value), `\x`))
	}
	return string(value)
}

func isNumber(field pgconn.FieldDescription) bool {
	switch field.DataTypeOID {
	case pgtype.Int2OID, pgtype.Int4OID, pgtype.Int8OID, pgtype.NumericOID, pgtype.Float4OID, pgtype.Float8OID:
		return true
	}
	return false
}

// currentRow renders each cell of the row that result is on.
func currentRow(result resultSet, render func(pgconn.FieldDescription, []byte) string) []string {
	var row []string
	for i, value := range result.Values() {
		row = append(row, render(result.FieldDescriptions()[i], value))
	}
	return row
}

func printPlain(w *bufio.Writer, result resultSet) {
	for result.NextRow() {
		fmt.Fprintln(w, strings.Join(currentRow(result, cellText), "|"))
	}
}

// printCSV follows PostgreSQL's COPY, where NULL is nothing and empty text is "".
// encoding/csv cannot keep the two apart.
func printCSV(w *bufio.Writer, result resultSet) {
	quote := func(text string) string {
		if text == "" || strings.ContainsAny(text, ",\"\r\n") {
			return `"` + strings.ReplaceAll(text, `"`, `""`) + `"`
		}
		return text
	}
	var header []string
	for _, field := range result.FieldDescriptions() {
		header = append(header, quote(field.Name))
	}
	fmt.Fprintln(w, strings.Join(header, ","))
	for result.NextRow() {
		row := currentRow(result, func(field pgconn.FieldDescription, value []byte) string {
			if value == nil {
				return ""
			}
			return quote(cellText(field, value))
		})
		fmt.Fprintln(w, strings.Join(row, ","))
	}
}

// printJSON prints an array with an object for each row.
func printJSON(w *bufio.Writer, result resultSet) {
	fmt.Fprint(w, "[")
	separator, end := "\n", "]"
	for result.NextRow() {
		members := currentRow(result, func(field pgconn.FieldDescription, value []byte) string {
			return jsonString(field.Name) + ": " + jsonValue(field, value)
		})
		fmt.Fprintf(w, "%s  {%s}", separator, strings.Join(members, ", "))
		separator, end = ",\n", "\n]"
	}
	fmt.Fprintln(w, end)
}

func jsonValue(field pgconn.FieldDescription, value []byte) string {
	switch {
	case value == nil:
		return "null"
	case field.DataTypeOID == pgtype.BoolOID:
		return strconv.FormatBool(string(value) == "t")
	case (isNumber(field) || field.DataTypeOID == pgtype.JSONOID) && json.Valid(value): // NaN is not
		return string(value)
	}
	return jsonString(cellText(field, value))
}

func jsonString(text string) string {
	quoted, _ := json.Marshal(text) // a string always marshals
	return string(quoted)
}

// tablePage is how many rows are held to find the columns' widths. Each page has its own header.
const tablePage = 10_000

func printTable(w *bufio.Writer, result resultSet) {
	var page [][]string
	count := 0
	for result.NextRow() {
		if len(page) == tablePage {
			printPage(w, result.FieldDescriptions(), page)
			page = page[:0]
		}
		page = append(page, currentRow(result, func(field pgconn.FieldDescription, value []byte) string {
			return visible(cellText(field, value))
		}))
		count++
	}
	printPage(w, result.FieldDescriptions(), page)
	if count == 1 {
		fmt.Fprint(w, "(1 row)\n\n")
	} else {
		fmt.Fprintf(w, "(%d rows)\n\n", count)
	}
}

func printPage(w *bufio.Writer, fields []pgconn.FieldDescription, rows [][]string) {
	header, rule, widths := make([]string, len(fields)), make([]string, len(fields)), make([]int, len(fields))
	for i, field := range fields {
		header[i] = visible(field.Name)
		widths[i] = uniseg.StringWidth(header[i])
		for _, row := range rows {
			widths[i] = max(widths[i], uniseg.StringWidth(row[i]))
		}
		rule[i] = strings.Repeat("-", widths[i])
	}
	for _, row := range append([][]string{header, rule}, rows...) {
		for i, text := range row {
			switch padding := strings.Repeat(" ", widths[i]-uniseg.StringWidth(text)); {
			case isNumber(fields[i]):
				row[i] = padding + text
			case i < len(row)-1:
				row[i] = text + padding
			}
		}
		fmt.Fprintln(w, strings.Join(row, "  "))
	}
}
