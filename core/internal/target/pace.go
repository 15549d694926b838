package target

import "time"

const (
	// A play that sends a request is prompt if it takes less than promptPlay,
	// and held back if it takes more than heldPlay.
	promptPlay = 20 * time.Millisecond
	heldPlay   = 60 * time.Millisecond
	// leastPrompt is how many prompt plays show that a process can be quick.
	leastPrompt = 8
	// leastHelped is how often a fresh start must have helped for a server to count as paced.
	leastHelped = 2
)

// pacing notices a server that limits the rate of its own requests. The stand-in
// has no limit, and a fresh process has a full allowance.
type pacing struct {
	// startTime is how long the present process took to start.
	startTime time.Duration
	// prompt counts its prompt plays, and held the plays that were held back lately, which took lost.
	prompt, held int
	lost         time.Duration
	restarted    bool
	helped       int
}

// started resets the counts for a new process, and records how long it took to start.
func (p *pacing) started(took time.Duration) {
	*p = pacing{startTime: took, restarted: p.restarted, helped: p.helped}
}

// played records how long a play that sent a request took. It reports whether the server now delays its calls so much
// that a restart would be quicker.
func (p *pacing) played(took time.Duration) (restart bool) {
	switch {
	case took < promptPlay:
		if p.prompt++; p.restarted && p.prompt == leastPrompt {
			p.helped, p.restarted = p.helped+1, false
		}
		p.held = max(0, p.held-1)
		if p.held == 0 {
			p.lost = 0
		}
	case took > heldPlay && p.prompt >= leastPrompt:
		p.held, p.lost = p.held+2, p.lost+took
	}
	if p.held > 4 && 2*p.lost > p.startTime {
		p.restarted = true
		return true
	}
	return false
}
