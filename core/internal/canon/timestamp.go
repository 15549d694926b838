package canon

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

const day = 24 * time.Hour

// timestamp is a time as a reply spells it.
type timestamp struct {
	// instants holds the instants that it may mean, since 3/4/2026 has two. One
	// with no zone is read as UTC.
	instants []time.Time
	// precision is the smallest unit that it spells.
	precision time.Duration
	zoned     bool
	// undated marks a time of day alone, and yearless a date such as Dec 25.
	undated, yearless bool
	// relative marks a phrase such as "3 days ago", which lies ahead of now by secondsAhead.
	relative     bool
	secondsAhead float64 // seconds
}

const monthNames = "janfebmaraprmayjunjulaugsepoctnovdec"

// timeFormats are tried in order, longest first.
var timeFormats = sync.OnceValue(func() map[timeStart][]*regexp.Regexp {
	const (
		weekday = `(?:(?:Mon|Tues?|Wed(?:nes)?|Thu(?:rs)?|Fri|Sat(?:ur)?|Sun)(?:day)?,? )?`
		month   = `(?P<mon>Jan(?:uary)?|Feb(?:ruary)?|Mar(?:ch)?|Apr(?:il)?|May|June?|July?|Aug(?:ust)?|` +
			`Sep(?:t|tember)?|Oct(?:ober)?|Nov(?:ember)?|Dec(?:ember)?)\.?`
		date = `(?P<d>\d\d?)(?:st|nd|rd|th)?`
		year = `(?P<y>\d{4})`
		zone = `(?: ?(?P<zone>Z\b|(?:UTC|GMT)(?:[+-]\d\d?(?::?\d\d)?)?|[+-]\d\d:?\d\d\b|` +
			`[A-Z]{1,3}[SD]?T\b)(?: [A-Z]{3,4}\b)?(?: \([^()\n]{3,60}\))?)?`
		clock = `(?P<h>\d\d?):(?P<min>\d\d)(?::(?P<s>\d\d)` +
			`(?:[.,]\d{1,9})?)?(?:[ \x{202f}\x{a0}]?(?P<half>[AaPp])(?:[Mm]\b|\.m\.))?` + zone
		andTime = `(?:(?:T|,? |,? at |:)` + clock + `)?`
		amount  = `(?P<n>\d+|an?|a few|one) (?P<unit>second|minute|hour|day|week|month|year)s?`
		about   = `(?:about |over |almost |less than )?`
	)
	all := map[timeStart][]*regexp.Regexp{}
	for _, s := range []struct {
		opens   timeStart
		pattern string
	}{
		{withDate, year + `-(?P<m>\d\d)-(?P<d>\d\d)[T_](?P<h>\d\d)-(?P<min>\d\d)-(?P<s>\d\d)(?:[-.]\d{3})?` +
			`(?P<zone>Z)?`},
		{withDate | withName, weekday + year + `[-/.](?P<m>\d\d?)[-/.](?P<d>\d\d?)` + andTime},
		{withDate | withName, weekday + `(?P<m>\d\d?)[-/.](?P<either>\d\d?)[-/.]` + year + andTime},
		{withDate, `(?P<m>\d\d?)/(?P<either>\d\d?)/(?P<y>\d\d)` + andTime},
		{withName, weekday + month + ` {1,2}` + date + ` ` + clock + `(?: ` + year + `)?`},
		{withName, weekday + month + ` ` + date + `,? ` + year + andTime},
		{withDate | withName, weekday + date + `[-/ ]` + month + `[-/, ] ?` + year + andTime},
		{withDate | withName, weekday + date + `-` + month + `-(?P<y>\d\d)` + andTime},
		{withDate, year + `年(?P<m>\d\d?)月(?P<d>\d\d?)日(?: ?` + clock + `)?`},
		{withDate, year + `(?P<m>\d\d)(?P<d>\d\d)[-T_](?P<h>\d\d)(?P<min>\d\d)(?P<s>\d\d)(?P<zone>Z)?`},
		{withDate, year + `[-/](?P<m>\d\d)`},
		{withName, month + ` ` + year},
		{withName, weekday + month + ` ` + date},
		{withClock, clock},
		{withAmount, about + amount + ` (?P<side>ago|from now)`},
		{withAmount, `(?P<side>in) ` + about + amount},
	} {
		re := regexp.MustCompile(`^` + s.pattern)
		for o := withDate; o <= withAmount; o <<= 1 {
			if s.opens&o != 0 {
				all[o] = append(all[o], re)
			}
		}
	}
	return all
})

// timeStart is how a time begins.
type timeStart uint8

const (
	withDate timeStart = 1 << iota
	withName
	withClock
	withAmount
)

// timeStartOf tells how a time at the start of s would begin. It is 0 for most words, which then skip the
// regular expressions.
func timeStartOf(s string) timeStart {
	rest := strings.TrimLeft(s, "0123456789")
	digits := len(s) - len(rest)
	switch {
	case len(rest) < 3 || digits > 4 && digits != 8:
		return 0
	case digits == 0 && s[0] <= 'Z':
		if isLetter(s[0]) && strings.Index("JanFebMarAprMayJunJulAugSepOctNovDecMonTueWedThuFriSatSun", s[:3])%3 == 0 {
			return withName
		}
	case digits > 0 && rest[0] == ':' && isDigit(rest[1]):
		return withClock
	case digits > 0 && continuesDate(rest):
		return withDate
	case (digits > 0 && rest[0] == ' ' || strings.IndexByte("aiol", s[0]) >= 0) && namesUnit(s):
		return withAmount
	}
	return 0
}

// continuesDate reports whether rest may follow the first number of a date.
func continuesDate(rest string) bool {
	switch rest[0] {
	case '.':
		return strings.HasPrefix(strings.TrimLeft(rest[1:], "0123456789"), ".")
	case ' ':
		return strings.IndexByte("JFMASOND", rest[1]) >= 0
	}
	return strings.IndexByte("-/T_snrt", rest[0]) >= 0 || strings.HasPrefix(rest, "年")
}

func namesUnit(s string) bool {
	s = s[:min(len(s), 32)]
	return strings.HasPrefix(s, "in ") || strings.Contains(s, " ago") || strings.Contains(s, " from now")
}

// maxTimestampLength bounds what the regular expressions look at.
const maxTimestampLength = 140

// lexTime reads the time that starts s, and returns its length, or 0.
func lexTime(s string) (timestamp, int) {
	s = s[:min(len(s), maxTimestampLength)]
	opens := timeStartOf(s)
	if opens == 0 {
		return timestamp{}, 0
	}
	for _, re := range timeFormats()[opens] {
		groups := re.FindStringSubmatch(s)
		if groups == nil {
			continue
		}
		n := len(groups[0])
		if n < len(s) && (isDigit(s[n]) || isLetter(s[n])) {
			continue
		}
		part := func(name string) string {
			if i := re.SubexpIndex(name); i >= 0 {
				return groups[i]
			}
			return ""
		}
		if part("unit") != "" {
			return relativeTimestamp(part), n
		}
		if st := absoluteTimestamp(part); len(st.instants) > 0 {
			return st, n
		}
	}
	return timestamp{}, 0
}

// atoi parses an integer, and returns otherwise if s is none.
func atoi(s string, otherwise int) int {
	if n, err := strconv.Atoi(s); err == nil {
		return n
	}
	return otherwise
}

// relativeTimestamp builds a time such as "3 days ago" from the named groups of its format.
func relativeTimestamp(part func(string) string) timestamp {
	unit := map[string]time.Duration{
		"second": time.Second, "minute": time.Minute, "hour": time.Hour,
		"day": day, "week": 7 * day, "month": 30*day + day/2, "year": 365*day + day/4,
	}[part("unit")]
	st := timestamp{relative: true, precision: max(unit, time.Minute),
		secondsAhead: float64(atoi(part("n"), 1)) * unit.Seconds()}
	if part("side") == "ago" {
		st.secondsAhead = -st.secondsAhead
	}
	return st
}

// leapYear stands in for a year that is not spelled.
const leapYear = 2000

// absoluteTimestamp builds a date or a time of day from the named groups of its format.
func absoluteTimestamp(part func(string) string) timestamp {
	year, month, date := atoi(part("y"), leapYear), atoi(part("m"), 1), atoi(part("d")+part("either"), 1)
	if len(part("y")) == 2 {
		year += 2000
	}
	if name := part("mon"); name != "" {
		month = strings.Index(monthNames, strings.ToLower(name[:3]))/3 + 1
	}
	hour, minute, second := atoi(part("h"), 0), atoi(part("min"), 0), atoi(part("s"), 0)
	if half := strings.ToLower(part("half")); half != "" {
		hour = hour%12 + 12*strings.Count(half, "p")
	}
	st := timestamp{precision: 31 * day, undated: part("m")+part("mon") == ""}
	st.yearless = !st.undated && part("y") == ""
	switch {
	case part("s") != "":
		st.precision = time.Second
	case part("min") != "":
		st.precision = time.Minute
	case part("d")+part("either") != "":
		st.precision = day
	}
	var east time.Duration
	east, st.zoned = zoneOffset(part("zone"))
	add := func(month, date int) {
		if month >= 1 && month <= 12 && date >= 1 && date <= 31 && hour <= 24 && minute < 60 && second <= 60 {
			st.instants = append(st.instants,
				time.Date(year, time.Month(month), date, hour, minute, second, 0, time.UTC).Add(-east))
		}
	}
	add(month, date)
	if part("either") != "" {
		add(date, month)
	}
	return st
}

// zoneOffset reads a numeric zone. A name such as EST is ambiguous, and counts as none.
func zoneOffset(zone string) (east time.Duration, known bool) {
	if zone == "Z" || zone == "UTC" || zone == "GMT" {
		return 0, true
	}
	i := strings.IndexAny(zone, "+-")
	if i < 0 {
		return 0, false
	}
	digits := strings.ReplaceAll(zone[i+1:], ":", "")
	n := atoi(digits, 0)
	if len(digits) <= 2 {
		n *= 100
	}
	east = time.Duration(n/100)*time.Hour + time.Duration(n%100)*time.Minute
	if zone[i] == '-' {
		east = -east
	}
	return east, true
}

// numericTimestamp reads a number as seconds, milliseconds, microseconds or nanoseconds since 1970, or as a date with
// no separators. The caller judges by its distance from now whether it really is a time.
func numericTimestamp(s string) (timestamp, bool) {
	whole, _, _ := strings.Cut(s, ".")
	switch len(whole) {
	case 8, 14:
		t, err := time.Parse("20060102150405"[:len(whole)], whole)
		if len(whole) == 8 {
			return timestamp{instants: []time.Time{t}, precision: day}, err == nil
		}
		return timestamp{instants: []time.Time{t}, precision: time.Second}, err == nil
	case 10, 13, 16, 19:
		seconds, err := strconv.ParseInt(whole[:10], 10, 64)
		st := timestamp{instants: []time.Time{time.Unix(seconds, 0)}, precision: time.Second, zoned: true}
		return st, err == nil && seconds > 0
	}
	return timestamp{}, false
}

// readTimestamp reads a whole token as a time.
func readTimestamp(text string, c class) (timestamp, bool) {
	switch c {
	case aTime:
		st, n := lexTime(text)
		return st, n > 0
	case aNumber:
		return numericTimestamp(text)
	}
	return timestamp{}, false
}

// isSameInstant reports whether two tokens spell one time, each for its zone.
func isSameInstant(a, b string) bool {
	x, _ := lexTime(a)
	y, _ := lexTime(b)
	return x.zoned && y.zoned && slices.ContainsFunc(x.instants, func(t time.Time) bool {
		return slices.ContainsFunc(y.instants, t.Equal)
	})
}

// nearest returns the instant that lies closest to t.
func (s timestamp) nearest(t time.Time) time.Time {
	var best time.Time
	consider := func(r time.Time) {
		if best.IsZero() || r.Sub(t).Abs() < best.Sub(t).Abs() {
			best = r
		}
	}
	for _, r := range s.instants {
		if !s.yearless {
			consider(r)
			continue
		}
		for year := t.Year() - 1; year <= t.Year()+1; year++ {
			consider(r.AddDate(year-leapYear, 0, 0))
		}
	}
	return best
}
