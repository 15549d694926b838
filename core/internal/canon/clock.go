package canon

import (
	"slices"
	"strings"
	"time"
)

const (
	// zoneSpread is how far apart two wall clocks on Earth can be.
	zoneSpread = 26 * time.Hour
	// clockSkew is how far a server's clock may be from ours.
	clockSkew = 15 * time.Minute
	// clockLeeway is the leeway for a time that was computed from now.
	clockLeeway = 2 * time.Minute
	// recentPast and farFuture bound the dates that may be computed from now.
	recentPast = 35 * day
	farFuture  = 50 * 365 * day
)

// clock knows when a trusted reply was given, and so which of its times may
// have come from the server's clock and how they may move.
type clock struct {
	repliedAt time.Time
	request   string
	// requestDates holds the dates in the request. With one there, a time far from now
	// is taken to be computed from it.
	requestDates []time.Time
	// namesDate says that one of them is written as a date, and is not just a number of the right length.
	namesDate bool
	// nextDue is the earliest future time in the reply. Once it has passed, a list of upcoming times is expected to
	// have changed.
	nextDue time.Time
}

// newClock notes when a sample was answered, and which dates its request contains.
func newClock(s Sample) *clock {
	c := &clock{repliedAt: s.At, request: string(s.Request)}
	scan(c.request, func(t token) {
		if st, ok := readTimestamp(c.request[t.from:t.to], t.class); ok && !st.undated && !st.relative {
			c.requestDates = append(c.requestDates, st.instants...)
			c.namesDate = c.namesDate || t.class == aTime
		}
	})
	return c
}

// tolerance is how far the time as written may be from the instant that it stands for.
func (s timestamp) tolerance() time.Duration {
	if s.zoned {
		return s.precision + clockSkew
	}
	return s.precision + zoneSpread
}

// nearMultiple reports whether d is a whole number of periods, give or take leeway.
func nearMultiple(d, period, leeway time.Duration) bool {
	d = (d % period).Abs()
	return min(d, period-d) <= leeway
}

// showsTimeOfDay reports whether s is the time of day at t in some zone.
func (s timestamp) showsTimeOfDay(t time.Time) bool {
	const zoneStep = 15 * time.Minute
	return nearMultiple(t.Sub(s.instants[0]), zoneStep, clockLeeway)
}

// mayBeFromClock reports whether a token of the trusted reply may come from the clock. One at a known offset
// from now may, whatever the request holds. It also updates c.nextDue.
func (c *clock) mayBeFromClock(text string, cl class, offsets []time.Duration) bool {
	st, ok := readTimestamp(text, cl)
	known := ok && slices.ContainsFunc(offsets, func(d time.Duration) bool { return st.isAhead(c.repliedAt, d) })
	switch {
	case !ok || c.repliedAt.IsZero() || !known && strings.Contains(c.request, text):
		return false
	case st.relative:
		return true
	case st.undated:
		return st.showsTimeOfDay(c.repliedAt)
	}
	t := st.nearest(c.repliedAt)
	if !known && slices.ContainsFunc(c.requestDates, t.Equal) {
		return false
	}
	ahead := t.Sub(c.repliedAt)
	near := ahead.Abs() <= zoneSpread+st.precision
	// A bare number far from now needs more than its size to count as a time.
	wholeDays := st.precision <= time.Minute && ahead.Abs() <= 400*day && nearMultiple(ahead, day, clockLeeway)
	computed := cl == aTime && len(c.requestDates) == 0 && ahead > -recentPast && ahead < farFuture
	if !known && !near && !wholeDays && !computed {
		return false
	}
	if !st.zoned {
		t = t.Add(-zoneSpread / 2)
	}
	if ahead > -st.tolerance() && (c.nextDue.IsZero() || t.Before(c.nextDue)) {
		c.nextDue = t
	}
	return true
}

// explainsChange reports whether the passing of time explains why a token that was want in the trusted reply is
// got at now.
func (c *clock) explainsChange(want, got string, now time.Time) bool {
	wantClass, gotClass := classOf(want), classOf(got)
	w, _ := readTimestamp(want, wantClass)
	g, ok := readTimestamp(got, gotClass)
	if !ok || wantClass != gotClass || wantClass == aNumber && wholeDigits(want) != wholeDigits(got) ||
		w.relative != g.relative || w.undated != g.undated || w.yearless != g.yearless {
		return false
	}
	elapsed := now.Sub(c.repliedAt)
	switch {
	case w.relative:
		moved := w.secondsAhead - g.secondsAhead
		return moved >= 0 && moved <= elapsed.Seconds()+max(w.precision, g.precision).Seconds()
	case w.precision != g.precision:
		return false
	case w.undated:
		return g.showsTimeOfDay(now)
	}
	was := w.nearest(c.repliedAt)
	ahead := was.Sub(c.repliedAt)
	is := g.nearest(now.Add(ahead))
	live := ahead.Abs() <= zoneSpread+w.precision &&
		!is.Before(was.Add(-w.tolerance())) && !is.After(now.Add(max(ahead, 0)+w.tolerance()))
	keptPace := is.After(was) && (is.Sub(was)-elapsed).Abs() <= w.precision+clockLeeway
	movedOn := !c.nextDue.IsZero() && c.nextDue.Before(now.Add(clockLeeway)) && is.After(was) &&
		is.After(now.Add(-w.tolerance())) &&
		c.nextDue.After(c.repliedAt.Add(-zoneSpread)) && ahead > -w.tolerance() && (!w.zoned || ahead > 0)
	return live || keptPace || movedOn
}

// looksLikeAccessTime reports whether one of two timestamps is close to the time of its reply and the other far from
// it, as with the access time of a file that was or was not just read.
func looksLikeAccessTime(a string, aAt time.Time, b string, bAt time.Time) bool {
	distance := func(text string, at time.Time) time.Duration {
		st, _ := lexTime(text)
		if st.undated || st.relative {
			return zoneSpread
		}
		return st.nearest(at).Sub(at).Abs()
	}
	x, y := distance(a, aAt), distance(b, bAt)
	return min(x, y) < zoneSpread && max(x, y) > 2*zoneSpread
}

// wholeDigits counts the characters before a number's decimal point.
func wholeDigits(s string) int { return strings.IndexByte(s+".", '.') }
