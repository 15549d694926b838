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
// top or beside a choice's partial text. Google's OpenAI route wraps it in a list.
func findError(body []byte) (e apiError, found bool) {
	var list []json.RawMessage
	if json.Unmarshal(body, &list) == nil && len(list) > 0 {
		body = list[0]
	}
	var reply struct {
		Error   apiError
		Choices []struct {
			Error        apiError
			FinishReason string `json:"finish_reason"`
		}
	}
	_ = json.Unmarshal(body, &reply) // whatever parses is enough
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
	status := got.status
	ok := status >= 200 && status < 300
	if ok && !found {
		return nil
	}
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
	return &Failure{
		Cause: causeOf(status, e), Detail: detail,
		RetryAfter: cmp.Or(failure.RetryAfter(got.header, time.Now()), e.Wait),
	}
}

// causeOf classifies an error by its HTTP status and its words.
func causeOf(status int, e apiError) Cause {
	said := e.Tags + " " + strings.ToLower(e.Message)
	says := func(phrases ...string) bool {
		return slices.ContainsFunc(phrases, func(p string) bool { return strings.Contains(said, p) })
	}
	switch {
	case status == http.StatusPaymentRequired, e.Daily,
		says("insufficient_quota", "billing_error", "billing_hard_limit", "credit balance", "api usage limits",
			"key limit exceeded"):
		return CauseQuota
	case says("model output limit was reached"):
		return CauseEmpty // OpenAI's 400 when reasoning has used the whole cap
	case status == http.StatusUnauthorized, status == http.StatusForbidden,
		says("invalid_api_key", "api key not valid", "api key expired"):
		return CauseKey
	case status == http.StatusNotFound, says("model_not_found", "not a valid model", "invalid model"):
		return CauseModel
	case status == http.StatusRequestTimeout, status == http.StatusTooManyRequests, status >= 500:
		return CauseBusy
	case status < 400, status == http.StatusMethodNotAllowed:
		return CauseMalformed
	}
	return CauseRejected
}
