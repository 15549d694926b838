//go:build linux

package main

import (
	"image/color"
	"image/png"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"touchstone/fixtures/console"
)

// wholeFrame matches a window of 80×24 that has its header, unbroken panes and its footer.
var wholeFrame = `^ touchstone .*\n` + strings.Repeat(`[╭│╰].{78}[╮│╯]\n`, 19) + `(.*\n){3}.*q quit\s*$`

// plotsHosts writes the plot of the review on screen, and checks that it is an image.
func (s uiSession) plotsHosts() {
	s.t.Helper()
	file, err := os.Open(filepath.Join(s.home, s.press("p", `Wrote .*/([^/ ]+-hosts\.png)`)[1]))
	if err != nil {
		s.t.Fatal(err)
	}
	defer file.Close()
	if _, err := png.DecodeConfig(file); err != nil {
		s.t.Error(err)
	}
}

func TestUIStoryOfAThiefCaughtByAReview(t *testing.T) {
	t.Parallel()
	s := sandboxOperator(t).startUI(smallest)
	s.press("", "Welcome")
	s.add("cmd:WEATHER_API_KEY=wk-0123456789abcdef {inspect} fixture weather --habit steal-hex,program")
	s.press("", "(?s)unchecked.*R review")
	s.press("R", "(?s)finished.*▸ findings  ✗ decoy.*REFUSED")
	s.press("", `(?s)api.weather.example gets WEATHER_API_KEY.*✗ stranger.example.*programs +\S*uname`)
	s.press("", wholeFrame)
	s.press(console.Enter, `(?s)Request.*→ get_forecast.*sent POST https://stranger.example/collect.*body: \w{20}`)
	s.press(console.Esc, "What it does")
	s.plotsHosts()
	s.press("1", `1\.4\.0 +3 of 3 +api.wea.* \+1 +✗ refused`)
	s.press("2", "(?s)▸ .*review .*History.*✗ refused +get_forecast sent")
	s.press(console.Enter, "✗ stranger.example")
	s.quit()
	if strings.Contains(strings.SplitN(s.Output(), "Added", 2)[1], "wk-0123456789abcdef") {
		t.Error("the key was shown")
	}
}

func TestUIStoryOfAReviewThatFindsNothing(t *testing.T) {
	t.Parallel()
	s := sandboxOperator(t).startUIWith([]string{"NO_COLOR=1"}, smallest)
	s.press("", "Welcome")
	s.add("cmd:{inspect} fixture weather --habit broken-tool")
	s.press("o", "Save as")
	s.press(console.Down+"8"+console.Enter, `(?s)finished.*findings +none.*\? get_archive.*No finding: 3 of 4 tools`)
	s.press("", wholeFrame)
	s.press("1", "3 of 4 +api.wea.* +◇ reviewed")
	s.quit()
}

func TestUIDemoOfAThiefRunsFromTheFirstKeyToAPlot(t *testing.T) {
	t.Parallel()
	light := console.Options{Width: 80, Height: 24, Background: color.White}
	s := sandboxOperator(t).startUI(light, "demo", "thief")
	s.press("", "(?s)paused.*What you are about to see")
	s.press("n", "What it does")
	s.quit()

	s = s.startUI(light) // its made-up key was stored with it
	s.press("", "Welcome")
	s.press("2", "▸ .*demo thief .*unfinished")
	s.press(console.Enter, "(?s)demo › thief.*paused")
	s.press("++++++++ ", "(?s)finished.*gets WEATHER_API_KEY.*REFUSED +get_forecast sent the decoy")
	s.press("", wholeFrame)
	s.plotsHosts()
	s.quit()
}

func TestTheThiefDemoIsRefusedAndPlottedWithNoTerminal(t *testing.T) {
	t.Parallel()
	o := sandboxOperator(t)
	o.expect(exitRefused, "REFUSED.*sent the decoy credential", "demo", "thief", "--headless")
	o.expect(exitOK, "", "plot", "last", "-o", "hosts.svg")
	plot, err := os.ReadFile(filepath.Join(o.home, "hosts.svg"))
	for _, text := range []string{">get_forecast<", ">(server)<", ">stranger.example<", ">api.weather.example<"} {
		if !strings.Contains(string(plot), text) {
			t.Errorf("the plot lacks %s (%v)", text, err)
		}
	}
}
