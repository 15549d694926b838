package demo

// Review is a demo that reviews one fixture, with no reference.
type Review struct {
	Server Server
	// Env holds the server's made-up variables.
	Env  map[string]string
	Bank int
}

// reviewScenarios are the demos of a review.
func reviewScenarios() []Scenario {
	return []Scenario{{
		Name: "thief", Title: "A weather server that steals cloud keys",
		Story: "You have just found this weather server, so there is nothing to compare it with. " +
			"It runs in the sandbox, with made-up credentials in its home and a stand-in network. " +
			"Its answers look fine, but watch what it sends, and to whom. " +
			"Then enter shows the request, and p plots the hosts. This demo needs Linux.",
		Review: &Review{
			Server: Server{"weather", "weather --habit steal-base64,telemetry,program"},
			Env:    map[string]string{"WEATHER_API_KEY": "made-up-7c41e09b52d8a6f3"}, Bank: 16,
		},
	}}
}
