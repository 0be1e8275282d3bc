package jsondoc

import "testing"

func TestPlainPathsFindWhatOthersDo(t *testing.T) {
	p := NewParser(PathDialect, SparkDepth)
	texts := append([]string{`{"a":null,"a":{"c":1},"a":{"b":null,"\u0062":[1, 2.50]},"b":"x"}`, `{"ab":1,"b":{"a":2}}`, `null`}, documents...)
	for _, text := range append(texts, texts...) { // known layouts give keys their IDs
		if _, err := p.Parse([]byte(text)); err != nil {
			continue
		}
		for _, written := range []string{"$", "$.a", "$.b", "$.a.b", "$.a.c", "$.b.a", "$['user'].plan", "$.user.plan.x", "$.d", "$.none"} {
			var path Path
			path.Set([]byte(written))
			got, found := p.AppendAt(nil, &path)
			path.isPlain = false
			if want, wanted := p.AppendAt(nil, &path); string(got) != string(want) || found != wanted {
				t.Errorf("%s of %s is %q and %t, want %q and %t", written, text, got, found, want, wanted)
			}
		}
	}
}
