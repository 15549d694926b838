package main

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var (
	linkPattern    = regexp.MustCompile(`\]\(([^)\s]+)\)`)
	codeSpan       = regexp.MustCompile("`[^`]*`")
	headingPattern = regexp.MustCompile(`^#+ (.*)`)
	notInAnchor    = regexp.MustCompile(`[^\pL\pN _-]`)
)

// anchorsOf returns the anchors that GitHub gives to a page's headings.
func anchorsOf(t *testing.T, page string) []string {
	prose, _ := readPage(t, page)
	var anchors []string
	for _, line := range prose {
		if heading := headingPattern.FindStringSubmatch(line); heading != nil {
			words := notInAnchor.ReplaceAllString(strings.ToLower(heading[1]), "")
			anchors = append(anchors, strings.ReplaceAll(words, " ", "-"))
		}
	}
	return anchors
}

// linksOf returns the targets of a page's links and images, but for those on the web.
func linksOf(t *testing.T, page string) []string {
	prose, _ := readPage(t, page)
	var links []string
	for _, line := range prose {
		for _, link := range linkPattern.FindAllStringSubmatch(codeSpan.ReplaceAllString(line, ""), -1) {
			if !strings.Contains(link[1], "://") {
				links = append(links, link[1])
			}
		}
	}
	return links
}

func TestManualLinksLeadSomewhere(t *testing.T) {
	for _, page := range manualPages(t, "*.md", "*/*.md") {
		for _, link := range linksOf(t, page) {
			file, anchor, _ := strings.Cut(link, "#")
			target := page
			if file != "" {
				target = filepath.Join(filepath.Dir(page), file)
			}
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s links to %s, which does not exist", page, link)
			} else if anchor != "" && !slices.Contains(anchorsOf(t, target), anchor) {
				t.Errorf("%s links to %s, but that page has no such heading", page, link)
			}
		}
	}
}

func TestManualHasEveryPageInTheReadme(t *testing.T) {
	pages := manualPages(t, "*.md", "*/*.md")
	links := linksOf(t, pages[0])
	for _, page := range pages[1:] {
		if link := strings.TrimPrefix(filepath.ToSlash(page), projectRoot+"/"); !slices.Contains(links, link) {
			t.Errorf("the README does not link to %s", link)
		}
	}
}
