package report

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"strconv"

	"github.com/gopapi/gopapi/component"
	"github.com/gopapi/gopapi/internal/base/value"
)

// Value is a number, an estimate of one, or the reason that there is none. In JSON
// these are 5, {"estimate": 5, "coverage": 0.5} and {"invalid": "why"}. A number from kernels
// that ran one at a time is {"serialised": 5}, and an estimate of one has the keys of both.
// An estimate from samples adds "standard_error", and a number that kernel records add to, "inflated".
type Value struct {
	component.Value
	// Coverage is the share of calls behind an estimate. It is 0 for a value that is no estimate. It is 1 for
	// a value that is uncertain although every call was counted, such as a kernel's corrected rate.
	// For a value that is inflated or has a standard error, 0 means the same as 1.
	Coverage float64
}

// Values returns what a Read or a Replay gave, in the form that a report holds.
func Values(counted []component.Value) []Value {
	values := make([]Value, len(counted))
	for i, value := range counted {
		values[i].Value = value
	}
	return values
}

// Estimated reports whether v was scaled up from some of the calls, or is uncertain for another reason.
func (v Value) Estimated() bool {
	_, hasError := v.StandardError()
	return v.Valid() && (v.Coverage > 0 || hasError || v.Inflated())
}

// String puts "~" before an estimate.
func (v Value) String() string {
	if v.Estimated() {
		return "~" + v.Value.String()
	}
	return v.Value.String()
}

// qualifiedValue is the JSON of any Value that is not a plain number.
type qualifiedValue struct {
	Estimate      json.Number `json:"estimate,omitempty"`
	Coverage      float64     `json:"coverage,omitempty"`
	StandardError *float32    `json:"standard_error,omitempty"`
	Inflated      bool        `json:"inflated,omitempty"`
	Serialised    json.Number `json:"serialised,omitempty"`
	Invalid       *string     `json:"invalid,omitempty"`
}

// MarshalJSON implements [json.Marshaler].
func (v Value) MarshalJSON() ([]byte, error) {
	if !v.Valid() {
		return json.Marshal(qualifiedValue{Invalid: new(v.Reason())})
	}
	number := v.Value.String()
	if _, exact := v.Int64(); !exact && math.Abs(v.Float64()) > 1<<53 {
		number = strconv.FormatFloat(v.Float64(), 'e', -1, 64) // so that it is not read as exact
	}
	if !v.Estimated() && !v.Serialised() {
		return []byte(number), nil
	}
	var qualified qualifiedValue
	if v.Estimated() {
		if !(v.Coverage >= 0 && v.Coverage <= 1) { // This form is true for NaN too.
			return nil, fmt.Errorf("the estimate %s has the coverage %v, which must be from 0 to 1", number, v.Coverage)
		}
		qualified.Estimate = json.Number(number)
		qualified.Coverage = cmp.Or(v.Coverage, 1) // earlier releases insist on a coverage
		qualified.Inflated = v.Inflated()
	}
	if standardError, known := v.StandardError(); known {
		qualified.StandardError = new(float32(standardError))
	}
	if v.Serialised() {
		qualified.Serialised = json.Number(number)
	}
	return json.Marshal(qualified)
}

// UnmarshalJSON implements [json.Unmarshaler].
func (v *Value) UnmarshalJSON(data []byte) (err error) {
	*v = Value{}
	if len(data) == 0 || data[0] != '{' {
		v.Value, err = parseNumber(string(data))
		return err
	}
	var qualified qualifiedValue
	if err := json.Unmarshal(data, &qualified); err != nil {
		return fmt.Errorf("the value %.60s is no estimate or reason", oneLine(data))
	}
	*v, err = qualified.value()
	if err != nil {
		return fmt.Errorf("the value %.60s %w", oneLine(data), err)
	}
	return nil
}

func (q qualifiedValue) value() (Value, error) {
	if q.Invalid != nil {
		return Value{Value: value.FromStoredReason(*q.Invalid)}, nil
	}
	number, err := parseNumber(string(cmp.Or(q.Estimate, q.Serialised)))
	if err != nil {
		return Value{}, errors.New(`needs a number under "estimate" or "serialised", or a reason under "invalid"`)
	}
	isEstimate := q.Estimate != "" || q.Coverage != 0 || q.StandardError != nil || q.Inflated
	if isEstimate && (q.Coverage <= 0 || q.Coverage > 1) {
		return Value{}, errors.New("needs a coverage above 0 and at most 1")
	}
	if q.Serialised != "" {
		if same, err := parseNumber(string(q.Serialised)); err != nil || same != number {
			return Value{}, errors.New("has two different numbers")
		}
		number = value.Serialised(number)
	}
	if q.StandardError != nil {
		if *q.StandardError < 0 {
			return Value{}, errors.New("has a negative standard error")
		}
		number = value.WithStandardError(number, float64(*q.StandardError))
	}
	if q.Inflated {
		number = value.Inflated(number)
	}
	return Value{number, q.Coverage}, nil
}

// parseNumber keeps a whole number exact. It gives an invalid value for null.
func parseNumber(text string) (component.Value, error) {
	if text == "null" {
		return component.Invalid("no reason was stored"), nil
	}
	if whole, err := strconv.ParseInt(text, 10, 64); err == nil {
		return component.Int(whole), nil
	}
	number, err := strconv.ParseFloat(text, 64)
	if err != nil {
		return component.Value{}, fmt.Errorf("the value %.60s is not a number", oneLine([]byte(text)))
	}
	return component.Float(number), nil
}

// oneLine makes a piece of JSON fit into an error's message.
func oneLine(data []byte) []byte { return bytes.Join(bytes.Fields(data), []byte(" ")) }
