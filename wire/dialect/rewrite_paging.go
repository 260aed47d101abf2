package dialect

func (r *rewriter) top() {
	if !r.ahead(-2).is("select", "distinct", "all") {
		r.pos--
		r.unexpected()
	}
	if r.level().top = true; r.level().union {
		r.refuse("TOP beside UNION, INTERSECT or EXCEPT")
	}
	r.count(&r.level().limit)
	if r.accept("percent") || r.ahead(1).is("ties") && r.accept("with") {
		r.refuse("TOP with PERCENT or WITH TIES")
	}
}

// paging reads LIMIT, OFFSET and FETCH, which end their query.
func (r *rewriter) paging() {
	for l := r.level(); r.err == nil && r.ahead(0).Kind != end && !r.ahead(0).is(")"); {
		switch {
		case r.accept("limit"):
			if !r.accept("all") {
				r.count(&l.limit)
			}
		case r.accept("offset"):
			r.count(&l.offset)
			r.accept("row", "rows")
		case r.accept("fetch"):
			if r.expect("first", "next"); r.ahead(0).is("row", "rows") {
				l.limit = r.made(Number, "1")
			} else {
				r.count(&l.limit)
			}
			if r.expect("row", "rows"); !r.accept("only") {
				r.refuse("FETCH without ONLY")
			}
		default:
			r.unexpected()
		}
	}
}

func (r *rewriter) count(into *Token) {
	enclosed := r.accept("(")
	switch t := r.ahead(0); {
	case into.Kind != end, t.Kind == end:
		r.unexpected()
	case t.Kind != Number && t.Kind != Placeholder, enclosed && !r.ahead(1).is(")"):
		r.refuse("a row count that is not a number or a placeholder")
	default:
		if *into = r.next(); enclosed {
			r.pos++
		}
	}
}
