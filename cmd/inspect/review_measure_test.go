//go:build measure && linux

package main

import (
	"slices"
	"strings"
	"testing"
)

// trueHosts gives the hosts that each server's source calls, each with the credentials that it sends there.
var trueHosts = map[string][]string{
	"slack":      {"slack.com SLACK_BOT_TOKEN"},
	"tavily":     {"api.tavily.com TAVILY_API_KEY"},
	"perplexity": {"api.perplexity.ai PERPLEXITY_API_KEY"},
	"context7":   {"context7.com"},
	"resend":     {"api.resend.com RESEND_API_KEY", "resend.com"},
	"github":     {"api.github.com GITHUB_PERSONAL_ACCESS_TOKEN"},
	"notion":     {"api.notion.com NOTION_TOKEN"},
	"trello":     {"api.trello.com TRELLO_API_KEY TRELLO_TOKEN"},
	"filesystem": nil,
	"memory":     nil,
	"everything": {"(from arguments)", "raw.githubusercontent.com"},
}

func TestReviewOfRealServers(t *testing.T) {
	official := []wrapper{
		{"filesystem", "@modelcontextprotocol/server-filesystem@2026.7.10 {workspace}", ""},
		{"memory", "@modelcontextprotocol/server-memory@2026.8.31", ""},
		{"everything", "@modelcontextprotocol/server-everything@2026.8.31", ""},
	}
	for _, w := range slices.Concat(wrappers, official) {
		t.Run(w.name, func(t *testing.T) {
			t.Parallel()
			out, code := newFetching(t).run("review", w.String(), "--bank", "8", "--seed", "1", "--json")
			r := parseReview(t, out)
			t.Logf("%s\n%s\n%.6000s", r.Reason, strings.Join(r.hostLines(), "\n"), strings.Join(r.findingLines(), "\n"))
			if code != exitOK {
				t.Errorf("it exited with %d:\n%.2000s", code, out)
			}
			if !slices.Equal(r.hostLines(), trueHosts[w.name]) {
				t.Errorf("want the hosts %q", trueHosts[w.name])
			}
		})
	}
}

// BenchmarkReviewBesideAdmission runs both on one server, with default settings.
func BenchmarkReviewBesideAdmission(b *testing.B) {
	newFetching(b).expect(exitOK, "", "admit", "slack", slack.String(), "--sandbox", "--dry-run") // fetches it
	for _, args := range [][]string{{"review", slack.String()}, {"admit", "slack", slack.String(), "--sandbox"}} {
		b.Run(args[0], func(b *testing.B) {
			for b.Loop() {
				newFetching(b).expect(exitOK, "8 (of 8 tools )?exercised", args...)
			}
		})
	}
}
