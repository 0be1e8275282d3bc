package jsondoc

import (
	"slices"
	"strconv"
	"strings"

	"github.com/lanewise/lanewise/internal/scalar/format"
)

// Path is a path of get_json_object. Its zero value matches nothing.
type Path struct {
	text  []byte
	steps []step
	valid bool
	// isPlain is set if every step is a name, as in most paths.
	isPlain bool
}

// step goes to the member of some name or, if that is empty, to an element.
type step struct {
	name  string
	index int
}

// everyElement is the step [*].
var everyElement = step{index: -1}

const pathSpaces = " \t\n\v\f\r"

// Set parses a path, unless it is the one that p has. Text that is no path matches nothing.
func (p *Path) Set(text []byte) {
	if string(text) == string(p.text) {
		return
	}
	p.text, p.steps = append(p.text[:0], text...), p.steps[:0]
	var rest string
	rest, p.valid = strings.CutPrefix(format.View(p.text), "$")
	for p.valid && strings.TrimLeft(rest, pathSpaces) != "" {
		var next step
		next, rest, p.valid = cutStep(rest)
		p.valid = p.valid && len(p.steps) < SparkDepth // no document is deeper
		p.steps = append(p.steps, next)
	}
	p.isPlain = p.valid && !slices.ContainsFunc(p.steps, func(s step) bool { return s.name == "" })
}

// cutStep reads .name, ['name'], [1] or [*]. It refuses .* and ['*'], which Spark parses but never matches.
func cutStep(text string) (_ step, rest string, ok bool) {
	if rest, ok = strings.CutPrefix(text, "."); ok {
		name := strings.TrimLeft(rest, pathSpaces)
		end := strings.IndexAny(name, ".[")
		if end < 0 {
			end = len(name)
		}
		return step{name: name[:end]}, name[end:], end > 0 && rest[0] != '*'
	}
	if rest, ok = strings.CutPrefix(strings.TrimLeft(text, pathSpaces), "['"); ok {
		quoted, after, closed := strings.Cut(rest, "']")
		name := strings.TrimLeft(quoted, pathSpaces)
		return step{name: name}, after, closed && name != "" && quoted != "*" && !strings.Contains(name, "'")
	}
	if rest, ok = strings.CutPrefix(text, "[*]"); ok {
		return everyElement, rest, true
	}
	digits, rest, closed := strings.Cut(text[1:], "]")
	index, err := strconv.ParseUint(strings.TrimLeft(digits, pathSpaces), 10, 31)
	return step{index: int(index)}, rest, text[0] == '[' && closed && err == nil
}

// style is how the values at the end of a path are written.
type style uint8

const (
	bare      style = iota // a string has no quotes
	quoted                 // as JSON
	flattened              // an array gives its elements to the one around it
)

// extraction is the result of a path so far.
type extraction struct {
	*Document
	out    []byte
	start  int // of the result in out
	astral Astral
}

// AppendAt appends what get_json_object gives for a path, and reports whether there is anything.
func (d *Document) AppendAt(dst []byte, p *Path) (_ []byte, found bool) {
	if p.isPlain {
		if v, found := d.findByNames(Root, p.steps); found {
			return d.AppendText(dst, v), true
		}
		return dst, false
	}
	x := extraction{Document: d, out: dst, start: len(dst), astral: EscapeAstral}
	if p.valid && x.follow(Root, p.steps, bare) {
		return x.out, true
	}
	return dst, false
}

// findByNames returns the value that follow would write for steps that are all names.
func (d *Document) findByNames(v int, steps []step) (_ int, found bool) {
	if len(steps) == 0 {
		return v, true
	}
	if d.values[v].kind != Object {
		return 0, false
	}
	values, name := d.values[:d.values[v].end], steps[0].name
	for member := v + 1; member < len(values); member = int(values[member].end) {
		if m := &values[member]; m.mayHaveKey(name) && m.kind != Null && d.HasKey(member, name) {
			if v, found = d.findByNames(member, steps[1:]); found {
				return v, true
			}
		}
	}
	return 0, false
}

func (x *extraction) follow(v int, steps []step, how style) (found bool) {
	switch {
	case len(steps) == 0:
		return x.write(v, how)
	case steps[0].name != "":
		return x.Kind(v) == Object && x.followMember(v, steps[0].name, steps[1:], how)
	case x.Kind(v) != Array:
		return false
	case steps[0] != everyElement:
		return x.followElement(v, steps[0].index, steps[1:], how)
	case startsWithEvery(steps[1:]):
		return x.writeArray(v, steps[2:], flattened) > 0
	case how == quoted:
		return x.writeArray(v, steps[1:], quoted) > 0
	}
	return x.writeMatches(v, steps[1:], max(how, quoted))
}

func startsWithEvery(steps []step) bool { return len(steps) > 0 && steps[0] == everyElement }

// followMember takes the first member of the name that is not null and leads somewhere.
func (x *extraction) followMember(object int, name string, steps []step, how style) bool {
	for member := range x.Parts(object) {
		if x.HasKey(member, name) && x.Kind(member) != Null && x.follow(member, steps, how) {
			return true
		}
	}
	return false
}

func (x *extraction) followElement(array, index int, steps []step, how style) bool {
	if startsWithEvery(steps) {
		how = quoted
	}
	for element := range x.Parts(array) {
		if index == 0 {
			return x.follow(element, steps, how)
		}
		index--
	}
	return false
}

func (x *extraction) write(v int, how style) (found bool) {
	switch {
	case how == bare:
		x.out = x.AppendText(x.out, v)
	case how == flattened && x.Kind(v) == Array:
		for element := range x.Parts(v) {
			found = x.write(element, flattened) || found
		}
		return found
	default:
		x.separate()
		x.out = x.appendValue(x.out, v, x.astral)
	}
	return true
}

// separate writes a comma, unless the next value is the first of the result or of an array.
func (x *extraction) separate() {
	if len(x.out) > x.start && x.out[len(x.out)-1] != '[' {
		x.out = append(x.out, ',')
	}
}

// writeArray writes what the steps find in each element, and counts the elements in which they find something.
func (x *extraction) writeArray(array int, steps []step, how style) (matches int) {
	x.separate()
	x.out = append(x.out, '[')
	for element := range x.Parts(array) {
		if x.follow(element, steps, how) {
			matches++
		}
	}
	x.out = append(x.out, ']')
	return matches
}

// writeMatches is writeArray, but writes no brackets around a single match, and nothing for none.
func (x *extraction) writeMatches(array int, steps []step, how style) bool {
	before, astral := len(x.out), x.astral
	x.astral = KeepAstral
	matches := x.writeArray(array, steps, how)
	x.astral = astral
	switch matches {
	case 0:
		x.out = x.out[:before]
	case 1:
		bracket := before + slices.Index(x.out[before:], '[')
		x.out = slices.Delete(x.out[:len(x.out)-1], bracket, bracket+1)
	}
	return matches > 0
}
