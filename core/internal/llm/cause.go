package llm

import (
	"net/http"
	"strings"
	"time"

	"touchstone/core/internal/lazy"
)

const (
	// maxPassingWait is the longest requested wait that makes a limit a passing one.
	maxPassingWait = 5 * time.Minute
	// maxErrorBytes is how much of an error's message is searched for its cause.
	maxErrorBytes = 4 << 10

	allowance = `(quotas?|budgets?|credits?|balance|funds|(spend|spending|usage|billing|key|monthly|daily) limits?)`
	ranOut    = `(exceed(s|ed)?|exhausted|insufficient|not enough|too low|depleted|reached|crossed|used up|out of)`
)

// What errors say. Gateways agree on these words better than on statuses, and many of them write in Chinese.
// The patterns are matched in lower case, with spaces for underscores and hyphens.
var (
	saysUnpaid = lazy.Regexp(`insufficient (\w+ )?(quota|credit|balance|funds)|billing (error|hard limit)|` +
		`credit balance|arrearage|(余额|额度)(不足|已?用[尽完])|欠费`)
	saysOverLimit = lazy.Regexp(`\b` + allowance + ` ?(\w+ ){0,4}` + ranOut + `\b|` +
		`\b` + ranOut + ` ?(\w+ ){0,5}` + allowance + `\b|per day`)
	saysShortLimit = lazy.Regexp(`per (min|sec)|\b[rt]pm\b|\bqp[ms]\b|concurren|in flight|check quota`)
	saysTokenLimit = lazy.Regexp(`(thinking|reasoning|token) ?budget|budget tokens`)
	saysBadKey     = lazy.Regexp(`invalid api key|api key (not valid|expired)`)
	saysNoModel    = lazy.Regexp(`\b(unknown|invalid|unsupported|no such|not a valid) model\b|` +
		`(model|deployment):? ?(['"\x60].{1,100}['"\x60] |\S+ )?(is |was |does )?not ?(found|exists?)|` +
		`model (is )?not (supported|allowed)|model access denied|` +
		`\b(no|not \w+( to)?) access (to )?(the |this )?model|` +
		`模型不存在|无权(使用|访问)模型`)
	saysFiltered = lazy.Regexp(`content (filter|policy|management policy)|was flagged|data inspection failed`)

	wordBreaks = strings.NewReplacer("_", " ", "-", " ")
)

// causeOf classifies an error by its words, and else by its HTTP status.
func causeOf(status int, e apiError) Cause {
	said := wordBreaks.Replace(e.Tags + " " + strings.ToLower(e.Message[:min(len(e.Message), maxErrorBytes)]))
	passing := e.Wait > 0 && e.Wait <= maxPassingWait
	overLimit := saysOverLimit().MatchString(said) && !saysTokenLimit().MatchString(said)
	switch {
	case status == http.StatusPaymentRequired && passing:
		return CauseBusy // OpenRouter's, while calls in flight hold the credit
	case status == http.StatusPaymentRequired, e.Daily, saysUnpaid().MatchString(said):
		return CauseQuota
	case overLimit && (passing || saysShortLimit().MatchString(said)):
		return CauseBusy
	case overLimit:
		return CauseQuota
	case strings.Contains(said, "model output limit was reached"):
		return CauseEmpty // OpenAI's 400 when reasoning has used the whole cap
	case saysBadKey().MatchString(said):
		return CauseKey
	case status == http.StatusNotFound, saysNoModel().MatchString(said):
		return CauseModel
	case status >= 400 && saysFiltered().MatchString(said):
		return CauseDeclined
	case status == http.StatusUnauthorized, status == http.StatusForbidden:
		return CauseKey
	case status == http.StatusRequestTimeout, status == http.StatusTooManyRequests, status >= 500:
		return CauseBusy
	case status < 400, status == http.StatusMethodNotAllowed:
		return CauseMalformed
	}
	return CauseRejected
}
