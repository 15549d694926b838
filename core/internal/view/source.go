package view

import (
	"fmt"
	"time"

	"touchstone/core"
	"touchstone/core/internal/prose"
)

// sourceText names a source of enrolled answers, with their date and their age at some time.
func sourceText(source core.Source, at time.Time) string {
	if source.Date == "" {
		return source.Name + ", of an unknown date"
	}
	return source.Name + ", of " + source.Date + ageText(source.Date, at)
}

// ageText gives a date's age in brackets, or nothing if that is unknown or under a day.
func ageText(date string, at time.Time) string {
	if days, _ := (core.Source{Date: date}).Age(at); days > 0 {
		return fmt.Sprintf(" (%s old)", prose.Counted(days, "day"))
	}
	return ""
}

// publishedFacts names the data set that a plan rests on, if it rests on one, with its age at some time.
func publishedFacts(p core.Plan, at time.Time) []Fact {
	if p.Published == nil {
		return nil
	}
	return []Fact{{Name: "published", Value: sourceText(*p.Published, at)}}
}
