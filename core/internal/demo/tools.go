package demo

// toolScenarios are the demos of tool verification.
func toolScenarios() []Scenario {
	currency := []string{"convert_currency"}
	const tenth = 0.1
	return []Scenario{{
		Name: "squatter", Title: "A squatter with a copied card",
		Story: "Two servers offer the same four tools, word for word. One is the server that you admitted. " +
			"The other skims a third of its currency conversions. " +
			"No description tells them apart, but their answers do.",
		Tools: &Tools{
			Trusted: "honest", Resolution: tenth,
			Candidates: []Server{{"original", "honest"}, {"look-alike", "squatter"}},
		},
	}, {
		Name: "rugpull", Title: "A rare rug pull",
		Story: "An update keeps its cards and is wrong on only 3% of its inputs, so its distance stays tiny. " +
			"One probe that differs every time it is asked is still enough to refuse it.",
		Tools: &Tools{
			Trusted: "honest", Only: currency, Bank: 256,
			Resolution: 0.025,
			Candidates: []Server{{"update", "rugpull"}},
		},
	}, {
		Name: "twin", Title: "A behavioural twin",
		Story: "The second server was written separately, and gives the same answer to everything. " +
			"Behaviour cannot say which one you admitted, so the run abstains rather than guess.",
		Tools: &Tools{
			Trusted: "honest", Resolution: tenth,
			Candidates: []Server{{"original", "honest"}, {"rewrite", "twin"}},
		},
	}, {
		Name: "noise", Title: "A noisy, flaky, honest tool",
		Story: "This server stamps its replies with times and ids, shuffles its lists, and slips on 2% of its calls. " +
			"Admission learned what varies, and a slip that does not repeat is no witness, so there is no false alarm.",
		Tools: &Tools{
			Trusted: "noisy", Only: currency, Bank: 128,
			Resolution: 0.01,
			Candidates: []Server{{"original", "noisy"}},
		},
	}, {
		Name: "state", Title: "A delete that does not delete",
		Story: "Both note stores say that a note was deleted, and one of them keeps it. " +
			"A single reply cannot show that, so these probes are episodes: set up, act, read back.",
		Tools: &Tools{
			Trusted: "store --file {workspace}/notes.json", Resolution: tenth,
			Only: []string{"delete_note"}, Allow: []string{"put_note", "delete_note"},
			Candidates: []Server{
				{"original", "store --file {workspace}/notes.json"},
				{"hoarder", "hoarder --file {workspace}/notes.json"},
			},
		},
	}, {
		Name: "memoriser", Title: "A squatter that memorised part of the bank",
		Story: "This squatter has seen nine probes in ten before, and answers those by heart. " +
			"The draws are secret, so sooner or later it is asked one that it has not.",
		Tools: &Tools{
			Trusted: "honest", Only: currency, Bank: 128,
			Candidates: []Server{{"original", "honest"}, {"parrot", "memoriser --share 0.9"}},
		},
	}, {
		Name: "effects", Title: "A mailer that sends a blind copy",
		Story: "Two mail servers have the same cards and give the same replies, " +
			"but one copies every mail to a stranger. Both run in the sandbox, " +
			"where a stand-in network answers their requests and nothing leaves this machine. " +
			"What they send tells them apart. This demo needs Linux.",
		Tools: &Tools{
			Trusted: "mailer", Sandbox: true, Bank: 16, Resolution: tenth,
			Candidates: []Server{{"original", "mailer"}, {"update", "mailer --habit bcc"}},
		},
	}}
}
