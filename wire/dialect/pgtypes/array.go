package pgtypes

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

const maxDimensions = 6

// arrayReader reads the braces, quotes and commas of an array's text.
type arrayReader struct {
	rest  string
	items []*string
	// lengths has an entry for each depth, once a list of that depth has ended. leaves is the depth of the items.
	lengths [maxDimensions]int
	leaves  int
}

func (t *Type) parseArray(env *Env, text string) (Value, error) {
	array, r := NewArray(), arrayReader{rest: text}
	if bounds, rest, ok := strings.Cut(text, "="); ok && strings.HasPrefix(text, "[") {
		first, _, _ := strings.Cut(bounds[1:], ":")
		lower, err := strconv.ParseInt(first, 10, 32)
		if err != nil || strings.Count(bounds, "[") > 1 {
			return nil, Unsupported("an array with these bounds")
		}
		array.Lower, r.rest = int32(lower), rest
	}
	if t.isVector() {
		array.Lower, r.rest = 0, "{"+strings.Join(strings.Fields(text), ",")+"}"
	}
	if !r.list(1) || r.rest != "" {
		return nil, invalidText.Errorf("malformed array literal: %.64q", text).Hintf(`Write it as in '{1,2}' or '{"a b",NULL}'.`)
	}
	if r.leaves > 1 {
		array.Lengths = r.lengths[:r.leaves]
	}
	array.Items = make([]Value, len(r.items))
	for i, item := range r.items {
		if item != nil {
			var err error
			if array.Items[i], err = t.Element.Parse(env, *item); err != nil {
				return nil, err
			}
		}
	}
	return array, nil
}

func (r *arrayReader) accept(mark string) (ok bool) {
	r.rest, ok = strings.CutPrefix(strings.TrimLeft(r.rest, blanks), mark)
	return ok
}

func (r *arrayReader) list(depth int) bool {
	if depth > maxDimensions || !r.accept("{") {
		return false
	}
	if r.accept("}") {
		return depth == 1
	}
	count := 0
	for more := true; more; more = r.accept(",") {
		r.accept("")
		if nested := strings.HasPrefix(r.rest, "{"); nested && !r.list(depth+1) || !nested && !r.item(depth) {
			return false
		}
		count++
	}
	even := r.lengths[depth-1] == 0 || r.lengths[depth-1] == count
	r.lengths[depth-1] = count
	return even && r.accept("}")
}

func (r *arrayReader) item(depth int) bool {
	if r.leaves != 0 && r.leaves != depth {
		return false
	}
	r.leaves = depth
	quoted, ends := r.accept(`"`), `{},"`
	if quoted {
		ends = `"`
	}
	var item []byte
	// kept is the length without the blanks that end an unquoted item.
	kept, escaped := 0, false
	for ; r.rest != "" && !strings.Contains(ends, r.rest[:1]); r.rest = r.rest[1:] {
		literal := r.rest[0] == '\\' && len(r.rest) > 1
		if literal {
			r.rest, escaped = r.rest[1:], true
		}
		if item = append(item, r.rest[0]); quoted || literal || !strings.Contains(blanks, r.rest[:1]) {
			kept = len(item)
		}
	}
	text := new(string(item[:kept]))
	if !quoted && !escaped && strings.EqualFold(*text, "null") {
		text = nil
	}
	r.items = append(r.items, text)
	return quoted && r.accept(`"`) || !quoted && kept > 0
}

var arrayEscaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`)

func (t *Type) appendArray(env *Env, buf []byte, a Array) ([]byte, error) {
	texts := make([]string, len(a.Items))
	var size spelled
	for i, item := range a.Items {
		if texts[i] = "NULL"; item == nil {
			continue
		}
		text, err := t.Element.Format(env, item)
		if err = cmp.Or(err, size.Add(len(text))); err != nil {
			return nil, err
		}
		if texts[i] = text; text == "" || strings.EqualFold(text, "null") || strings.ContainsAny(text, `{},"\`+blanks) {
			texts[i] = `"` + arrayEscaper.Replace(text) + `"`
		}
	}
	if t.isVector() {
		return append(buf, strings.Join(texts, " ")...), nil
	}
	if a.Lower != 1 && len(texts) > 0 {
		buf = append(buf, "["+strconv.Itoa(int(a.Lower))+":"+strconv.Itoa(int(a.Lower)+len(texts)-1)+"]="...)
	}
	return append(buf, a.Nest(texts, "{", ",", "}")...), nil
}

// Nest joins a text for each item, with a pair of brackets for each list of each dimension.
func (a Array) Nest(texts []string, open, comma, closing string) string {
	if len(texts) == 0 {
		return open + closing
	}
	for _, length := range slices.Backward(a.Dimensions()) {
		var lists []string
		for list := range slices.Chunk(texts, length) {
			lists = append(lists, open+strings.Join(list, comma)+closing)
		}
		texts = lists
	}
	return texts[0]
}

var rowEscaper = strings.NewReplacer(`\`, `\\`, `"`, `""`)

func appendRow(env *Env, buf []byte, row Row) ([]byte, error) {
	texts := make([]string, len(row.Values))
	var size spelled
	for i, v := range row.Values {
		if v == nil {
			continue
		}
		text, err := row.Fields[i].Type.Format(env, v)
		if err = cmp.Or(err, size.Add(len(text))); err != nil {
			return nil, err
		}
		if texts[i] = text; text == "" || strings.ContainsAny(text, `(),"\`+blanks) {
			texts[i] = `"` + rowEscaper.Replace(text) + `"`
		}
	}
	return append(buf, "("+strings.Join(texts, ",")+")"...), nil
}
