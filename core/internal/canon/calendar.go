package canon

import (
	"slices"
	"strconv"
	"strings"
	"time"
)

// longestDateText is the longest text in which a bare number or name may be a part of the present date or time.
const longestDateText = 400

// aboutToday reports whether a bare number or name in a leaf may be a fact
// about the day: the leaf is short, and it or its key speaks of the calendar.
func aboutToday(leaf *node) bool {
	if len(leaf.text) > longestDateText {
		return false
	}
	text := strings.ToLower(leaf.key + " " + leaf.text)
	return slices.ContainsFunc([]string{"day", "week", "month", "year", "date"}, func(word string) bool {
		return strings.Contains(text, word)
	})
}

// calendarFacts lists what a tool may say about the day that it is at t.
func calendarFacts(t time.Time) []string {
	_, isoWeek := t.ISOWeek()
	lastOfMonth := time.Date(t.Year(), t.Month()+1, 0, 0, 0, 0, 0, time.UTC)
	// Weeks that start on Sunday count from the one that holds 1 January.
	week := (t.AddDate(0, 0, int(time.Saturday-t.Weekday())).YearDay()-1)/7 + 1
	facts := []string{t.Weekday().String(), t.Format("Mon"), t.Month().String(), t.Format("Jan")}
	for _, n := range []int{t.Year(), int(t.Month()), t.Day(), t.YearDay(), int(t.Weekday()), isoWeek, week,
		lastOfMonth.Day()} {
		facts = append(facts, strconv.Itoa(n))
	}
	return facts
}

// changedCalendarFacts maps each fact about the day of the trusted reply to what that
// fact has become by now. It is empty on the same day, and when the request
// names a date itself. A number that may be a date keeps only the facts of that date compared.
func (c *clock) changedCalendarFacts(now time.Time) map[string][]string {
	if c.repliedAt.IsZero() || c.namesDate {
		return nil
	}
	var changed map[string][]string
	for _, zone := range []*time.Location{time.UTC, time.Local} {
		then, now := c.repliedAt.In(zone), now.In(zone)
		if then.Year() == now.Year() && then.YearDay() == now.YearDay() {
			continue
		}
		if changed == nil {
			changed = map[string][]string{}
		}
		after := calendarFacts(now)
		var asked []string
		for _, date := range c.requestDates {
			asked = append(asked, calendarFacts(date.In(zone))...)
		}
		for i, fact := range calendarFacts(then) {
			if fact != after[i] && !strings.Contains(c.request, fact) && !slices.Contains(asked, fact) {
				changed[fact] = append(changed[fact], after[i])
			}
		}
	}
	return changed
}

// clockFields lists the parts of t, down to its minute, that a date format can ask for, and the marks that join them
// within a word.
func clockFields(t time.Time) []string {
	fields := append(calendarFacts(t), strconv.Itoa(t.Hour()), "_", ".", "-")
	for _, layout := range []string{"06", "01", "02", "002", "15", "3", "03", "4", "04", "PM", "pm"} {
		fields = append(fields, t.Format(layout))
	}
	return fields
}

// movedOn reports whether the word was joins fields of the time of the trusted reply, and is joins the same fields of
// now. For example, "1731" may be minute 17 and day 31.
func (c *clock) movedOn(was, is string, now time.Time) bool {
	const mostFields, delay = 5, 5 * time.Second
	for _, zone := range []*time.Location{time.UTC, time.Local} {
		// The server read its clock a little before or after we read ours.
		for _, then := range []time.Duration{-delay, delay} {
			for _, since := range []time.Duration{-delay, delay} {
				f := fieldPairs{clockFields(c.repliedAt.Add(then).In(zone)), clockFields(now.Add(since).In(zone))}
				if f.spell(was, is, mostFields) {
					return true
				}
			}
		}
	}
	return false
}

// fieldPairs holds the same fields of two times.
type fieldPairs struct{ then, now []string }

// spell reports whether at most so many fields, in some order, give was for the first time and is for the second.
func (f fieldPairs) spell(was, is string, most int) bool {
	if was == "" || most == 0 {
		return was == "" && is == ""
	}
	for i := range f.then {
		if strings.HasPrefix(was, f.then[i]) && strings.HasPrefix(is, f.now[i]) &&
			f.spell(was[len(f.then[i]):], is[len(f.now[i]):], most-1) {
			return true
		}
	}
	return false
}

// calendarRanges returns the words of a leaf that may have moved on with the date or the time, and what they may be.
func (m *matcher) calendarRanges(leaf *node) (ranges []maskedRange) {
	today := len(m.calendarChanges) > 0 && aboutToday(leaf)
	formatted := m.atClockMask[leaf] && len(leaf.text) <= longestDateText && !m.clock.repliedAt.IsZero()
	if !today && !formatted {
		return nil
	}
	scan(leaf.text, func(t token) {
		word, h := leaf.text[t.from:t.to], maskedRange{from: t.from, to: t.to}
		if today {
			h.choices = m.calendarChanges[word]
		}
		h.joinsFields = formatted && t.class != "" && m.clock.movedOn(word, word, m.clock.repliedAt)
		if h.joinsFields || len(h.choices) > 0 {
			ranges = append(ranges, h)
		}
	})
	return ranges
}
