package mysql

import (
	"math/big"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/pingcap/tidb/pkg/parser/ast"
	modes "github.com/pingcap/tidb/pkg/parser/mysql"
	"github.com/pingcap/tidb/pkg/parser/opcode"
	"github.com/pingcap/tidb/pkg/parser/test_driver"

	"millrace/engine/change"
)

// fill is a new column's default, as its statement has it. Text is nil for none, or for NULL.
type fill struct {
	Text   *string `json:"text,omitzero"`
	Number bool    `json:"number,omitzero"`
}

// fillOf returns nil unless every row got the same constant.
func fillOf(c *ast.ColumnDef) *fill {
	f := new(fill)
	for _, option := range c.Options {
		if option.Tp == ast.ColumnOptionAutoIncrement || option.Tp == ast.ColumnOptionGenerated {
			return nil
		} else if option.Tp != ast.ColumnOptionDefaultValue {
			continue
		}
		expression, sign := option.Expr, ""
		if negated, ok := expression.(*ast.UnaryOperationExpr); ok && negated.Op == opcode.Minus {
			expression, sign = negated.V, "-"
		}
		v, constant := expression.(*test_driver.ValueExpr)
		if !constant || modes.UnderScoreCharsetFlag&v.Type.GetFlag() != 0 && !strings.HasPrefix(v.Type.GetCharset(), "utf8") { // the bytes then mean other text
			return nil
		}
		switch v.Kind() {
		case test_driver.KindNull:
		case test_driver.KindString:
			f.Text = new(sign + v.GetString())
		case test_driver.KindInt64:
			f.Text, f.Number = new(sign+strconv.FormatInt(v.GetInt64(), 10)), true
		case test_driver.KindMysqlDecimal:
			f.Text, f.Number = new(sign+v.GetMysqlDecimal().String()), true
		default:
			return nil
		}
	}
	return f
}

var (
	plainNumber = regexp.MustCompile(`^-?\d+(\.\d+)?$`)
	plainTimes  = map[string]*regexp.Regexp{"date": regexp.MustCompile(`^\d{4}-\d\d-\d\d$`), "datetime": regexp.MustCompile(`^\d{4}-\d\d-\d\d \d\d:\d\d:\d\d$`)}
)

// valueIn returns what a column holds for the default, if it is sure. Otherwise the table is copied again.
func (f *fill) valueIn(c change.Column) (_ change.Value, known bool) {
	if f == nil {
		return change.Value{}, false
	} else if f.Text == nil && !c.NotNull {
		return change.ValueOf(nil), true
	}
	class := classOf(c.Type)
	text := either(class == textClass || class == enumClass, "", "0") // what a NOT NULL column without a default gets
	if f.Text != nil {
		text = *f.Text
	}
	switch {
	case class == exactClass && keyword(c.Type) != "year" && plainNumber.MatchString(text):
		_, scale := sizes(c.Type)
		n, _ := new(big.Rat).SetString(text)
		places, _ := n.FloatPrec()
		text, known = n.FloatString(scale), places <= scale
	case class == textClass:
		known = !f.Number && !strings.HasSuffix(text, " ")
	case class == enumClass:
		known = f.Text != nil && !f.Number && slices.Contains(labelsOf(c.Type), text)
	case plainTimes[c.Type.Name] != nil:
		known = plainTimes[c.Type.Name].MatchString(text)
	}
	return change.ValueOf([]byte(text)), known
}
