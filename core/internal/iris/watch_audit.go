package iris

import (
	"math"

	"touchstone/core"
)

// AuditsAt is Audits at the false-alarm rate of one round of a watch, or at the plan's if level is zero.
func (p *Plan) AuditsAt(level float64) (func(AuditOptions) Script, error) {
	if level == 0 {
		return p.Audits()
	}
	strict := *p
	strict.Alpha = level
	return strict.confirmedAs(p)
}

// confirmedAs is Audits, but a control confirms a refusal at the level of own. The first test keeps the watch's bound,
// and the control's few answers could seldom reach so strict a level.
func (p *Plan) confirmedAs(own *Plan) (func(AuditOptions) Script, error) {
	audits, err := p.Audits()
	return func(o AuditOptions) Script {
		script := audits(o)
		if f, ok := script.(*auditor); ok {
			if j, ok := f.judge.(*exactJudge); ok {
				f.judge = watchJudge{j, own}
			}
		}
		return script
	}, err
}

// watchJudge is an exact judge that confirms under another plan than it tests under.
type watchJudge struct {
	*exactJudge
	own *Plan
}

func (j watchJudge) confirm(a *core.Audit, f finding, window [][]string) finding {
	j.plan = j.own
	return j.exactJudge.confirm(a, f, window)
}

// skipCountCurve spares an audit that is not sequential its running tests of the counts, which only draw a curve.
func skipCountCurve(audit Script) {
	if f, ok := audit.(*auditor); ok && !f.options.Sequential {
		if j, ok := f.judge.(watchJudge); ok {
			j.counts.nextLook = math.MaxInt
		}
	}
}
