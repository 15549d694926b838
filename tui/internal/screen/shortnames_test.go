package screen

import (
	"slices"
	"testing"

	"touchstone/core"
)

func TestNicknamesKeepWhatTellsCandidatesApart(t *testing.T) {
	const server = "node /srv/node_modules/files/dist/index.js"
	for _, c := range []struct{ spellings, want []string }{
		{[]string{"july", "august"}, []string{"july", "august"}},
		{[]string{"cmd:" + server}, []string{"cmd:no…dist/index.js"}},
		{[]string{"cmd:" + server, "cmd:relay -- " + server}, []string{"cmd:node /srv/node_…", "…relay --…"}},
		{
			[]string{"cmd:node /srv/files-old/dist/index.js", "cmd:node /srv/files-new/dist/index.js"},
			[]string{"…files-old…", "…files-new…"},
		},
		{
			[]string{"cmd:npx -y some-server@1.2.0 {workspace}", "cmd:npx -y some-server@1.3.0 {workspace}"},
			[]string{"…1.2.0…", "…1.3.0…"},
		},
	} {
		var candidates []core.Candidate
		for _, spelling := range c.spellings {
			candidates = append(candidates, core.Candidate{Endpoint: spelling})
		}
		var got []string
		for _, spelling := range c.spellings {
			got = append(got, shortNamesOf(candidates).fit(spelling, 20).String())
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
}
