package chart

import (
	"fmt"
	"slices"
	"time"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg/draw"

	"touchstone/core"
	"touchstone/core/internal/prose"
	"touchstone/core/remedy"
)

// driftFigure plots the results of the stored runs about one subject over time.
func driftFigure(s page, snap core.Snapshot, o Options) (*figure, error) {
	subject, kind, quantity, format := snap.Session.Subject, core.KindVerify, "Largest distance of any tool", number
	audit := snap.Session.Kind == core.KindAudit && len(snap.Session.Endpoints) > 0
	if audit { // its subject is a plan, which may have audited other endpoints too
		subject, kind = snap.Session.Endpoints[0], core.KindAudit
		quantity, format = "Estimated share from another model", prose.Percent
	}
	runs := slices.DeleteFunc(slices.Clone(o.History), func(run core.Session) bool {
		same := run.Subject == subject
		if audit {
			same = len(run.Endpoints) > 0 && run.Endpoints[0] == subject
		}
		return !same || run.Kind != kind || !run.Done || run.Demo != snap.Session.Demo
	})
	if len(runs) == 0 {
		return nil, core.WithRemedy(fmt.Errorf("%s has no finished run of %s to plot over time", subject, kind),
			fmt.Sprintf("run `%s` or `%s` first", remedy.Action(kind), remedy.Watch))
	}
	slices.SortStableFunc(runs, func(a, b core.Session) int { return a.Started.Compare(b.Started) })

	var judged []point
	occurs, highest := map[core.Verdict]bool{}, 0.05
	at := func(run core.Session) point { return point{float64(run.Started.UnixMilli()) / 1e3, run.Drift} }
	for _, run := range runs {
		if occurs[run.Verdict], highest = true, max(highest, run.Drift); run.Verdict != core.Abstained {
			judged = append(judged, at(run))
		}
	}
	first, last := runs[0], runs[len(runs)-1]
	f := &figure{title: "Drift over time: " + subject, legend: verdictEntries(occurs), bodyHeight: s.plotHeight()}
	f.subtitle = fmt.Sprintf("%s. The last, at %s: %s.", prose.Counted(len(runs), "run"),
		last.Started.UTC().Format("2006-01-02 15:04 UTC"), last.Verdict)
	f.body = func(c draw.Canvas) {
		s.axes(c, timeAxis(first.Started, last.Started), linearAxis(quantity, 0, highest, 0, format), func(f frame) {
			f.line(mark{color: muted, line: 0.8}, judged)
			for _, run := range runs {
				f.scatter(verdictEntry(run.Verdict).mark, []point{at(run)})
			}
		})
	}
	return f, nil
}

// timeAxis returns an axis of Unix seconds with ticks at round times.
func timeAxis(first, last time.Time) axis {
	const day = 24 * time.Hour
	pad := max(last.Sub(first)/25, time.Second)
	first, last = first.Add(-pad).UTC(), last.Add(pad).UTC()
	step := (last.Sub(first)/(5*day) + 1) * day
	for _, finer := range []time.Duration{
		12 * time.Hour, 6 * time.Hour, 3 * time.Hour, time.Hour, 30 * time.Minute, 10 * time.Minute, 5 * time.Minute,
		2 * time.Minute, time.Minute, 30 * time.Second, 10 * time.Second, 5 * time.Second, 2 * time.Second, time.Second,
	} {
		if last.Sub(first) <= 6*finer {
			step = finer
		}
	}
	layout := "15:04:05"
	switch {
	case step >= day:
		layout = time.DateOnly
	case step >= time.Minute:
		layout = "Jan 2, 15:04"
	}
	a := axis{
		label: "Time of the run (UTC)", min: float64(first.UnixMilli()) / 1e3, max: float64(last.UnixMilli()) / 1e3,
	}
	for t := first.Truncate(step).Add(step); !t.After(last); t = t.Add(step) {
		a.ticks = append(a.ticks, plot.Tick{Value: float64(t.Unix()), Label: t.Format(layout)})
	}
	return a
}
