package cijob

import (
	"context"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"stepwatch/internal/bench"
	"stepwatch/internal/config"
	"stepwatch/internal/forge"
)

type onePull struct{ forge.Forge }

func (onePull) PullRequest(context.Context, int) (forge.PullRequest, error) {
	return forge.PullRequest{}, nil
}

// fill puts a text into every string below a value, and gives each list and pointer something to hold.
func fill(value reflect.Value, text string) {
	switch value.Kind() {
	case reflect.String:
		value.SetString(text)
	case reflect.Pointer:
		value.Set(reflect.New(value.Type().Elem()))
		fill(value.Elem(), text)
	case reflect.Slice:
		value.Set(reflect.MakeSlice(value.Type(), 2, 2))
		fill(value.Index(0), text)
		fill(value.Index(1), text)
	case reflect.Struct:
		for i := range value.NumField() {
			if value.Field(i).CanSet() {
				fill(value.Field(i), text)
			}
		}
	}
}

func TestASavedCheckStaysText(t *testing.T) {
	code := regexp.MustCompile("(?s)```.*?```|<code>[^<]*</code>|`[^`\n]*`")
	for kind := range 3 {
		var check Check
		fill(reflect.ValueOf(&check).Elem(), "x\n\n@team <b> [link](//example.invalid)")
		check.Head, check.Comparison.Comparisons[0].Verdict = strings.Repeat("a", 40), bench.Regression
		if kind > 0 {
			check.Failure = nil
		}
		if kind > 1 {
			check.Comparison = nil
		}
		job := &Job{Settings: &config.Config{}, Forge: onePull{}}
		judgement, err := job.Judge(t.Context(), &Request{Head: check.Head}, []*Check{&check, &check}, true)
		if err != nil {
			t.Fatal(err)
		}
		body := judgement.Document().Markdown()
		if live := regexp.MustCompile(`@team|(^|[^\\])(<b>|\[link\])`).FindString(code.ReplaceAllString(body, "")); live != "" || !strings.Contains(body, "team") {
			t.Errorf("%q is live in:\n%s", live, body)
		}
	}
}
