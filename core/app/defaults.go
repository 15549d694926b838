package app

import (
	"touchstone/core/internal/feature"
	"touchstone/core/internal/iris"
	"touchstone/core/internal/mcp"
	"touchstone/core/internal/probeid/admit"
	"touchstone/core/internal/probeid/verify"
)

// What a zero field of a request stands for, so that a front end can show it.
const (
	DefaultRepeats        = defaultRepeats
	DefaultCompareRepeats = defaultCompareRepeats
	DefaultEpsilon        = iris.DefaultEpsilon
	DefaultAuditAlpha     = iris.DefaultAlpha
	DefaultAuditDelta     = iris.DefaultDelta
	DefaultResolution     = verify.DefaultResolution
	DefaultVerifyAlpha    = verify.DefaultAlpha
	DefaultVerifyDelta    = verify.DefaultDelta
	DefaultToolTimeout    = mcp.DefaultTimeout
	DefaultModelTimeout   = defaultModelTimeout
	DefaultConcurrency    = defaultConcurrency
	DefaultSandboxBank    = admit.SandboxBank
	DefaultUnconfinedBank = admit.UnconfinedBank
)

// DefaultTokenCaps returns the lowest and the highest token cap of the default probes.
func DefaultTokenCaps() (least, most int) {
	least = maxAnswerTokens
	for _, p := range feature.Defaults() {
		least, most = min(least, p.MaxTokens), max(most, p.MaxTokens)
	}
	return least, most
}
