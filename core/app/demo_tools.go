package app

import "touchstone/core"

// toolScenarios are the demos of tool verification.
func toolScenarios() []Scenario {
	currency := []string{"convert_currency"}
	tenth := VerifyRequest{Scoring: core.Scoring{Resolution: 0.1}}
	return []Scenario{{
		Name: "squatter", Title: "A squatter with a copied card",
		Story: "Two servers offer the same four tools, word for word. One is the server that you admitted. " +
			"The other skims a third of its currency conversions. No description tells them apart, but their answers do.",
		start: toolDemo{
			trusted: "honest", verify: tenth,
			suspects: []demoServer{{"original", "honest"}, {"look-alike", "squatter"}},
		}.start,
	}, {
		Name: "rugpull", Title: "A rare rug pull",
		Story: "An update keeps its cards and is wrong on only 3% of its inputs, so its distance stays tiny. " +
			"One probe that differs every time it is asked is still enough to refuse it.",
		start: toolDemo{
			trusted: "honest", admit: AdmitRequest{Tools: currency, Bank: 256},
			verify:   VerifyRequest{Scoring: core.Scoring{Resolution: 0.025}},
			suspects: []demoServer{{"update", "rugpull"}},
		}.start,
	}, {
		Name: "twin", Title: "A behavioural twin",
		Story: "The second server was written separately, and gives the same answer to everything. " +
			"Behaviour cannot say which one you admitted, so the run abstains rather than guess.",
		start: toolDemo{
			trusted: "honest", verify: tenth,
			suspects: []demoServer{{"original", "honest"}, {"rewrite", "twin"}},
		}.start,
	}, {
		Name: "noise", Title: "A noisy, flaky, honest tool",
		Story: "This server stamps its replies with times and ids, shuffles its lists, and slips on 2% of its calls. " +
			"Admission learned what varies, and a slip that does not repeat is no witness, so there is no false alarm.",
		start: toolDemo{
			trusted: "noisy", admit: AdmitRequest{Tools: currency, Bank: 128},
			verify:   VerifyRequest{Scoring: core.Scoring{Resolution: 0.01}},
			suspects: []demoServer{{"original", "noisy"}},
		}.start,
	}, {
		Name: "state", Title: "A delete that does not delete",
		Story: "Both note stores say that a note was deleted, and one of them keeps it. " +
			"A single reply cannot show that, so these probes are episodes: set up, act, read back.",
		start: toolDemo{
			trusted: "store --file {workspace}/notes.json", verify: tenth,
			admit:    AdmitRequest{Tools: []string{"delete_note"}, Allow: []string{"put_note", "delete_note"}},
			suspects: []demoServer{{"original", "store --file {workspace}/notes.json"}, {"hoarder", "hoarder --file {workspace}/notes.json"}},
		}.start,
	}, {
		Name: "memoriser", Title: "A squatter that memorised part of the bank",
		Story: "This squatter has seen nine probes in ten before, and answers those by heart. " +
			"The draws are secret, so sooner or later it is asked one that it has not.",
		start: toolDemo{
			trusted: "honest", admit: AdmitRequest{Tools: currency, Bank: 128},
			suspects: []demoServer{{"original", "honest"}, {"parrot", "memoriser --share 0.9"}},
		}.start,
	}, {
		Name: "effects", Title: "A mailer that sends a blind copy",
		Story: "Two mail servers have the same cards and give the same replies, " +
			"but one copies every mail to a stranger. Both run in the sandbox, " +
			"where a stand-in network answers their requests and nothing leaves this machine. " +
			"What they send tells them apart. This demo needs Linux.",
		start: toolDemo{
			trusted: "mailer", admit: AdmitRequest{Sandbox: true, Bank: 16}, verify: tenth,
			suspects: []demoServer{{"original", "mailer"}, {"update", "mailer --habit bcc"}},
		}.start,
	}}
}
