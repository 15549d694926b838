package app

import (
	"encoding/json"
	"testing"
	"time"

	"touchstone/core"
	"touchstone/core/internal/probeid/verifysession"
)

func TestNewLimitsReachEveryKindOfRun(t *testing.T) {
	slower := ModelLimits{Limits: Limits{Rate: 2}}
	change := func(kind core.Kind, stored string, into any) {
		t.Helper()
		changed, err := withLimits(core.Session{Kind: kind}, []byte(stored), slower)
		if err != nil || json.Unmarshal(changed, into) != nil {
			t.Fatalf("%s: %s: %v", kind, changed, err)
		}
	}
	var admission admitSettings
	change(core.KindAdmit, `{"rate": 9, "timeout": 5, "then": {}}`, &admission)
	if admission.Rate != 2 || admission.Timeout != 5*time.Nanosecond || admission.Then.Request.Rate != 2 {
		t.Errorf("admission: %+v", admission)
	}
	var verification verifysession.Setup
	change(core.KindVerify, `{"limits": {"rate": 9, "budget": 50}}`, &verification)
	if verification.Limits != (verifysession.Limits{Rate: 2, Budget: 50}) {
		t.Errorf("verification: %+v", verification.Limits)
	}
	var enrolment modelSetup
	change(core.KindEnroll, `{"then": {}}`, &enrolment)
	if enrolment.Limits != slower || enrolment.Then.Audit.Limits != slower {
		t.Errorf("enrolment: %+v", enrolment)
	}
	if _, err := withLimits(core.Session{Kind: core.KindVerify}, []byte(`{}`), ModelLimits{MaxCost: 1}); err == nil {
		t.Error("a verification took a cost cap")
	}
}

func TestANewPriceReachesEveryReport(t *testing.T) {
	for _, part := range []string{"audit", "comparison", "checkup", "identification"} {
		changed, err := withLimits(core.Session{}, []byte(`{"`+part+`": {}}`), ModelLimits{Price: Price{3, 4}})
		var parts map[string]struct{ Price Price }
		_ = json.Unmarshal(changed, &parts) // the members that are no objects are skipped
		if err != nil || parts[part].Price != (Price{3, 4}) {
			t.Errorf("%s: %s: %v", part, changed, err)
		}
	}
}
