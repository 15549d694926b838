package llm

import (
	"cmp"
	"regexp"
	"strings"
	"sync"

	"touchstone/core/internal/lazy"
)

// paramStyle holds the ways in which models of one API want their parameters written. None of them
// changes the distribution of the answers.
type paramStyle struct {
	// swapMaxTokens swaps max_tokens and max_completion_tokens.
	swapMaxTokens bool
	// noTemperature leaves out a temperature that equals the default.
	noTemperature bool
	// cannotReason leaves out a reasoning effort of none, for a model that does not know the parameter.
	cannotReason bool
	// stream asks for a stream, and noStreamOptions does not ask for its count of tokens.
	stream, noStreamOptions bool
	// noCommonClient keeps Go's user agent, and noToolChoice forces no tool call.
	noCommonClient, noToolChoice bool
	// largeCap is the cap of a request that wants a large one. Zero leaves it its own.
	largeCap int
}

// temperature returns the temperature to send, or nil to leave it out.
func (s paramStyle) temperature(r Request) *float64 {
	if s.noTemperature && r.Temperature == DefaultTemperature {
		return nil
	}
	return &r.Temperature
}

// What rejections say, in lower case.
var (
	// mentionsStream matches "stream" and "non-streaming", also in Chinese, but not "upstream".
	mentionsStream = regexp.MustCompile(`(^|[^a-z]|non)stream|流式`)
	saysUnoffered  = lazy.Regexp(`support|implement|allow|disabled|\bmust\b|\bonly\b|require|支持`)
	saysCapTooHigh = lazy.Regexp(`too (large|high|big)|at most|less than|<=|range|maximum|exceed|context|afford`)
	// saysNoReasoning matches a rejection of the parameter, but not of its value.
	saysNoReasoning = lazy.Regexp(`(unrecognized|unknown|unsupported) (request )?(argument|parameter|field).{0,20}` +
		`reasoning`)
)

// styleLearner finds the style that an endpoint accepts, from what it rejects.
type styleLearner struct {
	mu sync.Mutex
	// style.stream says that the endpoint only streams, and noStream that it cannot.
	style    paramStyle
	noStream bool
	// served holds the shapes that have been answered, and servedWhole says that a request for no stream was.
	served      Shape
	servedWhole bool
}

// styleFor returns the style in which to send r.
func (l *styleLearner) styleFor(r Request) paramStyle {
	l.mu.Lock()
	defer l.mu.Unlock()
	s := l.style
	s.stream = s.stream || r.Shape.Stream && !l.noStream
	return s
}

// accept notes that a request of this shape was served.
func (l *styleLearner) accept(s Shape) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.served.Stream, l.servedWhole = l.served.Stream || s.Stream, l.servedWhole || !s.Stream
	l.served.LargeCap = l.served.LargeCap || s.LargeCap
	l.served.CommonClient = l.served.CommonClient || s.CommonClient
}

// adapt changes the style if f rejects a parameter that can be written another way, or a free shape, and then makes f
// retryable. A setting that changes the answers is never dropped. r is the request as it was sent.
func (l *styleLearner) adapt(f *Failure, r Request, used paramStyle, isChat bool) *Failure {
	l.mu.Lock()
	defer l.mu.Unlock()
	said := strings.ToLower(f.Detail)
	var adapted bool
	switch f.Cause {
	case CauseRejected:
		adapted = saysCapTooHigh().MatchString(said) && l.lowerCap(r, used) || l.respell(said, r, used, isChat) ||
			mentionsStream.MatchString(said) && l.switchStream(used) || l.dropUnserved(r, used)
	case CauseQuota:
		// Routers want credit for the whole cap.
		adapted = strings.Contains(said, "max_tokens") && l.lowerCap(r, used)
	case CauseBusy, CauseModel:
		adapted = mentionsStream.MatchString(said) && (f.Cause == CauseModel || saysUnoffered().MatchString(said)) &&
			l.switchStream(used) || strings.HasPrefix(said, "http 404") && l.servedWhole && l.switchStream(used)
	case CauseKey:
		// Some firewalls keep out the vendors' libraries.
		adapted = strings.HasPrefix(said, "http 403") && l.dropCommonClient(r)
	}
	if adapted {
		f.Cause = CauseParamStyle
	}
	return f
}

// respell writes a parameter that a rejection names in another way, and reports whether there was one.
func (l *styleLearner) respell(said string, r Request, used paramStyle, isChat bool) bool {
	switch {
	case isChat && !used.swapMaxTokens && strings.Contains(said, "max_completion_tokens"):
		l.style.swapMaxTokens = true
	case !used.noTemperature && r.Temperature == DefaultTemperature && strings.Contains(said, "temperature"):
		l.style.noTemperature = true
	case !used.cannotReason && r.Reasoning == "none" && saysNoReasoning().MatchString(said):
		l.style.cannotReason = true
	case isChat && used.stream && !used.noStreamOptions && strings.Contains(said, "stream_options"):
		l.style.noStreamOptions = true
	case r.CallTool && !used.noToolChoice && strings.Contains(strings.ReplaceAll(said, "_", " "), "tool choice"):
		l.style.noToolChoice = true
	default:
		return false
	}
	return true
}

// dropUnserved answers a rejection that names nothing known. It gives up one free shape that has never been served.
func (l *styleLearner) dropUnserved(r Request, used paramStyle) bool {
	return !l.served.LargeCap && l.lowerCap(r, used) ||
		(used.stream || l.served.Stream) && l.switchStream(used) || l.dropCommonClient(r)
}

func (l *styleLearner) lowerCap(r Request, used paramStyle) bool {
	if !r.Shape.LargeCap {
		return false
	}
	next := 0
	if used.largeCap > smallerCap {
		next = smallerCap
	}
	l.style.largeCap = min(l.style.largeCap, next)
	return true
}

// switchStream stops asking in the way that was rejected, unless that way has worked or the other one has failed.
func (l *styleLearner) switchStream(used paramStyle) bool {
	if used.stream {
		l.noStream = cmp.Or(l.noStream, !l.style.stream && !l.served.Stream)
		return l.noStream
	}
	l.style.stream = cmp.Or(l.style.stream, !l.noStream && !l.servedWhole)
	return l.style.stream
}

func (l *styleLearner) dropCommonClient(r Request) bool {
	drop := r.Shape.CommonClient && !l.served.CommonClient
	l.style.noCommonClient = l.style.noCommonClient || drop
	return drop
}
