package forgetest

import (
	"encoding/json"
	"fmt"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
)

// OpenAPIVariable names the file generated/api.github.com.json of the npm package @octokit/openapi.
const OpenAPIVariable = "STEPWATCH_TEST_GITHUB_OPENAPI"

// description is as much of an OpenAPI document as the checks need.
type description struct {
	Paths      map[string]map[string]json.RawMessage
	Components struct {
		Schemas    map[string]*schema
		Parameters map[string]parameter
	}
}

type operation struct {
	Parameters  []parameter
	RequestBody content
	Responses   map[string]content
}

type content struct {
	Content map[string]struct{ Schema *schema }
}

type parameter struct {
	Ref      string `json:"$ref"`
	Name, In string
	Schema   *schema
}

type schema struct {
	Ref                 string `json:"$ref"`
	Type                string
	Enum                []any
	Required            []string
	Properties          map[string]*schema
	Items               *schema
	OneOf, AnyOf, AllOf []*schema
}

var loadDescription = sync.OnceValues(func() (loaded *description, err error) {
	data, err := os.ReadFile(os.Getenv(OpenAPIVariable))
	if err == nil {
		err = json.Unmarshal(data, &loaded)
	}
	return loaded, err
})

func githubDescription(t testing.TB) *description {
	if os.Getenv(OpenAPIVariable) == "" {
		return nil
	}
	loaded, err := loadDescription()
	if err != nil {
		t.Fatal(err)
	}
	return loaded
}

// check lists what a request and its answer have that the description does not allow.
// It is stricter than the description in refusing unknown fields, which GitHub would silently ignore.
func (d *description) check(method, route string, x *exchange, status int, answer any) (faults []string) {
	if d == nil {
		return nil
	}
	var described operation
	if json.Unmarshal(d.Paths[route][strings.ToLower(method)], &described) != nil {
		return []string{"no such operation"}
	}
	for name := range x.URL.Query() {
		faults = append(faults, d.checkQuery(described, name, x.query(name))...)
	}
	if body := described.RequestBody.Content["application/json"].Schema; x.fields != nil || body != nil {
		faults = append(faults, d.checkValue("request", body, x.fields, true)...)
	}
	if status < 300 && answer != nil {
		var value any
		_ = json.Unmarshal(encode(answer), &value)
		faults = append(faults, d.checkValue("answer", described.Responses[strconv.Itoa(status)].Content["application/json"].Schema, value, false)...)
	}
	return faults
}

func (d *description) checkQuery(described operation, name, text string) []string {
	for _, known := range described.Parameters {
		if known.Ref != "" {
			known = d.Components.Parameters[path.Base(known.Ref)]
		}
		if known.Name == name && known.In == "query" {
			var value any = text
			if number, err := strconv.Atoi(text); err == nil && known.Schema.Type == "integer" {
				value = float64(number)
			}
			return d.checkValue(name, known.Schema, value, true)
		}
	}
	return []string{"no query parameter " + name}
}

// checkValue asks for required fields only if whole is set: the server's answers have just those that stepwatch reads.
func (d *description) checkValue(where string, s *schema, value any, whole bool) (faults []string) {
	if s == nil {
		return []string{where + " is not described"}
	}
	if s.Ref != "" {
		return d.checkValue(where, d.Components.Schemas[path.Base(s.Ref)], value, whole)
	}
	if choices := slices.Concat(s.OneOf, s.AnyOf, s.AllOf); len(choices) > 0 {
		if slices.ContainsFunc(choices, func(choice *schema) bool { return len(d.checkValue(where, choice, value, whole)) == 0 }) {
			return nil
		}
		return []string{where + " fits none of its forms"}
	}
	var kind string
	switch typed := value.(type) {
	case string:
		kind = "string"
	case float64:
		kind = "integer"
	case bool:
		kind = "boolean"
	case []any:
		kind = "array"
		for _, item := range typed {
			faults = append(faults, d.checkValue(where+"[]", s.Items, item, whole)...)
		}
	case object:
		kind, faults = "object", d.checkFields(where, s, typed, whole)
	}
	if s.Type != "" && s.Type != kind || s.Enum != nil && !slices.Contains(s.Enum, value) {
		faults = append(faults, fmt.Sprintf("%s is %v, not %s %v", where, value, s.Type, s.Enum))
	}
	return faults
}

func (d *description) checkFields(where string, s *schema, fields object, whole bool) (faults []string) {
	for name, field := range fields {
		faults = append(faults, d.checkValue(where+"."+name, s.Properties[name], field, whole)...)
	}
	for _, name := range s.Required {
		if _, given := fields[name]; whole && !given {
			faults = append(faults, where+" lacks "+name)
		}
	}
	return faults
}
