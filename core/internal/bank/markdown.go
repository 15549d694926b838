package bank

import (
	"net/url"
	"path"
	"slices"
	"strings"
)

// Limits on reading one text as Markdown.
const (
	maxMarkdown       = 256 << 10 // bytes
	maxMarkdownValues = 4096      // values
	maxName           = 80        // bytes in a value that is not an address
)

// The fields under which values from Markdown are harvested. They hold the words
// by which a parameter that needs such a value is usually called.
const (
	nameField    = "name title"
	targetField  = "url uri link href path"
	segmentField = "slug id name page"
	subpathField = "path page doc"
	headingField = "section heading topic category"
)

var (
	markdownLinks = lazyRegexp(`\[([^\[\]\n]{1,120})\]\(<?([^()\s<>]{1,300})>?(?: "[^"\n]*")?\)`)
	markdownCode  = lazyRegexp("`([^`\\n]{1,80})`|\\*\\*([^*\\n]{1,80})\\*\\*")
	markdownItem  = lazyRegexp(`^(?:[-*+•]|\d+[.)])\s+(.+)`)
	markdownTitle = lazyRegexp(`^#{1,6}\s+(.+)`)
	tableRule     = lazyRegexp(`^\|?\s*:?-+:?\s*(\|\s*:?-+:?\s*)+\|?$|^\|\s*:?-+:?\s*\|$`)
	// afterName matches what parts the name of an item from its description.
	afterName    = lazyRegexp(`:\s|:$|\s[-–—]\s|\s\(|,\s`)
	itemLabel    = lazyRegexp(`^([A-Za-z][\w ]{0,24}):\s+(\S{1,200})$`)
	inlineMarkup = strings.NewReplacer("`", "", "**", "", `\_`, "_")
)

// markdownValues returns the names and addresses that a text lists: in links,
// lists, tables, headings and inline code. A cell is named by its column's heading.
func markdownValues(text string) (found []leaf) {
	var columns []string
	previous, fenced := "", false
	for line := range strings.Lines(clip(text, maxMarkdown)) {
		line = strings.TrimSpace(line)
		switch {
		case len(found) >= maxMarkdownValues:
			return found
		case strings.HasPrefix(line, "```"):
			fenced = !fenced
		case fenced:
		case !strings.Contains(line, "|"):
			columns, found = nil, append(found, lineValues(line)...)
		case tableRule().MatchString(line):
			columns = cellsOf(previous)
		default:
			cells := cellsOf(line)
			for i := range min(len(cells), len(columns)) {
				found = appendName(found, columns[i], cells[i])
			}
			found = append(found, lineValues(line)...)
		}
		previous = line
	}
	return found
}

// cellsOf splits a row of a Markdown table into its cells, without markup.
func cellsOf(row string) []string {
	cells := strings.Split(strings.Trim(row, "|"), "|")
	for i, cell := range cells {
		cells[i] = withoutMarkup(cell)
	}
	return cells
}

func withoutMarkup(text string) string {
	return strings.TrimSpace(inlineMarkup.Replace(markdownLinks().ReplaceAllString(text, "$1")))
}

// lineValues returns the names and addresses in one line of Markdown.
func lineValues(line string) (found []leaf) {
	if strings.Contains(line, "](") {
		for _, m := range markdownLinks().FindAllStringSubmatch(line, maxMentions) {
			found = append(appendName(found, nameField, withoutMarkup(m[1])), addressValues(m[2])...)
		}
	}
	if strings.ContainsAny(line, "`*") {
		for _, m := range markdownCode().FindAllStringSubmatch(line, maxMentions) {
			found = appendName(found, "", strings.TrimSuffix(withoutMarkup(m[1]+m[2]), ":"))
		}
	}
	if m := markdownTitle().FindStringSubmatch(line); m != nil {
		found = appendName(found, headingField, afterName().Split(withoutMarkup(m[1]), 2)[0])
	}
	if m := markdownItem().FindStringSubmatch(line); m != nil {
		item := withoutMarkup(m[1])
		found = appendName(found, nameField, afterName().Split(item, 2)[0])
		if labelled := itemLabel().FindStringSubmatch(item); labelled != nil {
			found = append(found, leaf{labelled[1], labelled[2]})
		}
	}
	return found
}

// appendName adds a value unless it is too long to be a name.
func appendName(found []leaf, field, value string) []leaf {
	if value == "" || len(value) > maxName || strings.Count(value, " ") > 5 {
		return found
	}
	return append(found, leaf{field, value})
}

// addressValues returns an address, and the parts of it by which a tool may know
// what it leads to: its path and its last segments, with and without an extension.
func addressValues(address string) []leaf {
	found := []leaf{{targetField, address}}
	u, err := url.Parse(address)
	if err != nil {
		return found
	}
	whole := strings.Trim(u.Path, "/")
	if whole == "" {
		// In a scheme of the server's own, the name stands where a host would.
		if strings.HasPrefix(u.Scheme, "http") {
			return found
		}
		return appendName(found, segmentField, u.Host+u.Opaque+u.Fragment)
	}
	if u.Host != "" {
		found = append(found, leaf{subpathField, u.Path})
	}
	segments := strings.Split(whole, "/")
	last, lastTwo := path.Base(whole), strings.Join(segments[max(len(segments)-2, 0):], "/")
	withoutEchoes := func(s string) string { return strings.TrimSuffix(s, path.Ext(s)) }
	for _, s := range slices.Compact([]string{withoutEchoes(last), last}) {
		found = appendName(found, segmentField, s)
	}
	for _, s := range distinct([]string{whole, withoutEchoes(whole), lastTwo, withoutEchoes(lastTwo)}) {
		found = appendName(found, subpathField, s)
	}
	return found
}
