package secrets

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/taskledger/taskledger/events"
)

// fill sets each string under a value to its own path, and gives those paths.
func fill(value reflect.Value, path string) (paths []string) {
	if value.Type() == reflect.TypeFor[json.RawMessage]() {
		value.SetBytes([]byte(`"` + path + `"`))
		return []string{path}
	}
	switch value.Kind() {
	case reflect.String:
		value.SetString(path)
		return []string{path}
	case reflect.Pointer:
		value.Set(reflect.New(value.Type().Elem()))
		return fill(value.Elem(), path)
	case reflect.Interface:
		return fill(value.Elem().Elem(), path)
	case reflect.Slice:
		value.Set(reflect.MakeSlice(value.Type(), 1, 1))
		return fill(value.Index(0), path)
	case reflect.Map:
		key, element := reflect.New(value.Type().Key()).Elem(), reflect.New(value.Type().Elem()).Elem()
		paths = append(fill(key, path+".key"), fill(element, path+".value")...)
		value.Set(reflect.MakeMap(value.Type()))
		value.SetMapIndex(key, element)
	case reflect.Struct:
		for field, inner := range value.Fields() {
			paths = append(paths, fill(inner, path+"."+field.Name)...)
		}
	}
	return paths
}

func filled(t *testing.T, kind events.Type) (events.Event, []string) {
	t.Helper()
	event, err := events.Decode(fmt.Appendf(nil, `{"v":1,"seq":1,"type":%q,"data":{}}`, kind))
	if err != nil {
		t.Fatal(err)
	}
	return event, fill(reflect.ValueOf(&event).Elem(), string(kind))
}

func TestEveryStringOfEveryEventIsClassified(t *testing.T) {
	for _, kind := range events.Types() {
		event, paths := filled(t, kind)
		seen := map[string]int{}
		changed := Walk(&event, func(_ Field, text string) string {
			seen[text]++
			return text
		})
		if changed {
			t.Errorf("%s changed by itself", kind)
		}
		for _, path := range paths {
			if seen[path] != 1 {
				t.Errorf("%s was visited %d times: say in walk.go whether it is free text or a name", path, seen[path])
			}
		}
	}
}

func TestOnlyFreeTextChangesAndNothingThatIsShared(t *testing.T) {
	for _, kind := range events.Types() {
		event, _ := filled(t, kind)
		shallow := reflect.New(reflect.TypeOf(event.Data).Elem())
		shallow.Elem().Set(reflect.ValueOf(event.Data).Elem())
		free := 0
		changed := Walk(&event, func(field Field, text string) string {
			if field.Free {
				free++
				return "FREE" + text
			}
			return "NAME"
		})
		stored, _ := events.Marshal(event)
		if strings.Count(string(stored), "FREE") != free || strings.Contains(string(stored), "NAME") ||
			changed != (free > 0) {
			t.Errorf("%d free texts, changed is %t: %s", free, changed, stored)
		}
		if original, _ := filled(t, kind); !reflect.DeepEqual(shallow.Interface(), original.Data) {
			t.Errorf("%s: a copy of the data changed too", kind)
		}
	}
}

func TestMetadataKeepsAllButItsTexts(t *testing.T) {
	created := &events.Created{Metadata: events.Metadata{
		"a":     json.RawMessage(`{"n":1.50,"deep":["x \u0073esame \"y\"",true,null],"sesame":12345678,"k":"\u00e9"}`),
		"plain": json.RawMessage(`1`), "sesame": json.RawMessage(`2`), "12345678": json.RawMessage(`3`),
	}}
	replacer := strings.NewReplacer("sesame", Redacted, "12345678", Redacted)
	Walk(&events.Event{Data: created}, func(_ Field, text string) string { return replacer.Replace(text) })
	got, _ := events.Marshal(created.Metadata)
	want := `{"[redacted]":3,"[redacted] 4":2,` +
		`"a":{"n":1.50,"deep":["x [redacted] \"y\"",true,null],"[redacted]":"[redacted]","k":"\u00e9"},"plain":1}`
	if string(got) != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func FuzzMetadata(f *testing.F) {
	f.Add(`{"a":["b\"\\",-1e+3,true,false]}`)
	f.Fuzz(func(t *testing.T, value string) {
		w := walker{visit: func(_ Field, text string) string { return text + `"` }}
		if got := w.value([]byte(value)); json.Valid([]byte(value)) && !json.Valid(got) {
			t.Errorf("%s became %s", value, got)
		}
	})
}
