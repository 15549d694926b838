package jsonlist

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"reflect"
	"strconv"
	"strings"
)

// Decode stores an object in the struct that v points to, and ignores the fields that it lacks. Its errors name no Go
// type.
func Decode(object []byte, v any) error { return explain(json.Unmarshal(object, v)) }

// DecodeStrict is like [Decode], but refuses a field that the struct lacks.
func DecodeStrict(object []byte, v any) error {
	d := json.NewDecoder(bytes.NewReader(object))
	d.DisallowUnknownFields()
	return explain(d.Decode(v))
}

// explain rewords an error of encoding/json for the person who wrote the file.
func explain(err error) error {
	if err == nil {
		return nil
	}
	if e, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		field := e.Field[strings.LastIndex(e.Field, ".")+1:]
		if e.Type == reflect.TypeFor[Int]() {
			return fmt.Errorf("%q is %.40s, not a whole number of at most 15 digits", field, e.Value)
		}
		return fmt.Errorf("%q cannot be a JSON %s", field, e.Value)
	}
	if _, ok := errors.AsType[*json.SyntaxError](err); ok {
		return fmt.Errorf("not one JSON object: %w", err)
	}
	return errors.New(strings.TrimPrefix(err.Error(), "json: "))
}

// Int is a whole number, which other programs also write as 1900.0, 1.9e3 or "1900".
type Int int64

// UnmarshalJSON implements [json.Unmarshaler]. A null changes nothing.
func (n *Int) UnmarshalJSON(data []byte) error {
	if string(data) == "null" {
		return nil
	}
	text := strings.TrimSpace(strings.Trim(string(data), `"`))
	if exact, err := strconv.ParseInt(text, 10, 64); err == nil {
		*n = Int(exact)
		return nil
	}
	// A larger float may have been rounded. In quotes, "1.000" may be a thousand.
	f, err := strconv.ParseFloat(text, 64)
	if err != nil || data[0] == '"' || f != math.Trunc(f) || math.Abs(f) >= 1<<53 {
		return &json.UnmarshalTypeError{Value: string(data), Type: reflect.TypeFor[Int]()}
	}
	*n = Int(f)
	return nil
}
