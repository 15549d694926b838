package llm

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"touchstone/core/internal/failure"
)

// apiError is an error object of any vendor, or Ollama's bare string.
type apiError struct {
	Message string
	// Tags holds its code, type and status, in lower case.
	Tags   string
	Status int
	// Wait and Daily are from Google's details: the delay that it asks for in
	// place of a Retry-After, and whether the quota that ran out is a day's.
	Wait  time.Duration
	Daily bool
}

// UnmarshalJSON reads a vendor's error, given as a string or an object. Anything else is taken as no error.
func (e *apiError) UnmarshalJSON(data []byte) error {
	if json.Unmarshal(data, &e.Message) == nil {
		return nil
	}
	var fields struct {
		Message, Code, Type, Status, Metadata, Details json.RawMessage
	}
	if json.Unmarshal(data, &fields) != nil {
		return nil // false or [] stands for no error at some gateways
	}
	if json.Unmarshal(fields.Message, &e.Message) != nil {
		e.Message = string(fields.Message)
	}
	e.Status, _ = strconv.Atoi(strings.Trim(string(fields.Code), `"`)) // most codes are words
	e.Tags = strings.ToLower(string(slices.Concat(fields.Code, fields.Type, fields.Status)))
	// OpenRouter's own message says only that the provider failed.
	var relayed struct{ Raw string }
	if json.Unmarshal(fields.Metadata, &relayed) == nil && relayed.Raw != "" {
		e.Message += ": " + relayed.Raw
	}
	e.readDetails(fields.Details)
	return nil
}

// readDetails takes the retry delay, and whether a daily quota was hit, from the details of a Google API error.
func (e *apiError) readDetails(data []byte) {
	var details []struct {
		RetryDelay string
		Violations []struct{ QuotaID string }
	}
	_ = json.Unmarshal(data, &details) // whatever parses is enough
	for _, detail := range details {
		if wait, err := time.ParseDuration(detail.RetryDelay); err == nil && wait > 0 {
			e.Wait = min(wait, failure.MaxRetryAfter)
		}
		for _, violation := range detail.Violations {
			e.Daily = e.Daily || strings.Contains(violation.QuotaID, "PerDay")
		}
	}
}

// findError finds an error in a body. OpenRouter puts one inside a 200, at the
// top or beside a choice's partial text. The Responses API has events for errors.
func findError(body []byte) (e apiError, found bool) {
	var reply struct {
		Type     string
		Error    apiError
		Response struct{ Error apiError }
		Choices  []struct {
			Error        apiError
			FinishReason string `json:"finish_reason"`
		}
	}
	_ = json.Unmarshal(body, &reply) // whatever parses is enough
	reply.Error = cmp.Or(reply.Error, reply.Response.Error)
	if reply.Error == (apiError{}) && (reply.Type == "error" || reply.Type == "response.failed") {
		_ = json.Unmarshal(body, &reply.Error) // it accepts anything
	}
	for _, choice := range reply.Choices {
		reply.Error = cmp.Or(reply.Error, choice.Error)
		if choice.FinishReason == "error" {
			reply.Error.Message = cmp.Or(reply.Error.Message, "generation ended in an error")
		}
	}
	return reply.Error, reply.Error != apiError{}
}

// responseFailure returns the failure that a response states, or nil.
func responseFailure(got httpResponse) *Failure {
	e, found := findError(got.body)
	for i := 0; !found && got.stream != nil && i < len(got.stream.events); i++ {
		e, found = findError(got.stream.events[i])
	}
	status := got.status
	ok := status >= 200 && status < 300
	if ok && !found {
		return nil
	}
	if !found {
		e.Message = string(got.body)
	}
	e.Wait = cmp.Or(failure.RetryAfter(got.header, time.Now()), e.Wait)
	detail := fmt.Sprintf("HTTP %d: %s", status, cmp.Or(e.Message, e.Tags, string(got.body), http.StatusText(status)))
	if ok {
		status = http.StatusBadGateway
		if e.Status >= 400 && e.Status < 600 {
			status = e.Status
		}
	}
	if status/100 == 3 {
		detail = fmt.Sprintf("HTTP %d: a redirect to %s is not followed", status, got.header.Get("Location"))
	}
	return &Failure{Cause: causeOf(status, e), Detail: detail, RetryAfter: e.Wait}
}
