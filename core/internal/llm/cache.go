package llm

import (
	"hash/maphash"
	"net/http"
	"strconv"
	"strings"
	"sync"
)

// cacheDetector detects replies that were not generated afresh. Repeated text
// alone proves nothing: some models give one answer nearly every time.
type cacheDetector struct {
	mu   sync.Mutex
	seed maphash.Seed
	// texts maps the hash of each id seen to the hash of its text.
	texts map[uint64]uint64
	// reusesIDs is set once one id has come with two texts: this server's ids
	// then say nothing.
	reusesIDs bool
}

// cacheSign returns the sign that a reply came from a cache, or "".
func (w *cacheDetector) cacheSign(h http.Header, d decoded) string {
	for _, name := range []string{
		"X-OpenRouter-Cache-Status", "Cf-Aig-Cache-Status", "X-Portkey-Cache-Status", "Helicone-Cache",
		"Cf-Cache-Status", "X-Cache-Status", "X-Cache",
	} {
		if strings.Contains(strings.ToUpper(h.Get(name)), "HIT") {
			return name + ": " + h.Get(name)
		}
	}
	if age, _ := strconv.Atoi(h.Get("Age")); age > 0 {
		return "Age: " + h.Get("Age")
	}
	if d.hasUsage && d.Usage == (Usage{}) {
		return "a reply used no tokens"
	}
	// An id such as "chatcmpl-" is a prefix before an empty field.
	if d.ID != "" && !strings.HasSuffix(d.ID, "-") && !strings.HasSuffix(d.ID, "_") && w.isRepeat(d.ID, d.Text) {
		return "the id " + d.ID + " came twice"
	}
	return ""
}

// isRepeat records a reply, and reports whether its id came before from a server whose ids are unique.
func (w *cacheDetector) isRepeat(id, text string) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.texts == nil {
		w.seed, w.texts = maphash.MakeSeed(), map[uint64]uint64{}
	}
	key, now := maphash.String(w.seed, id), maphash.String(w.seed, text)
	before, seen := w.texts[key]
	w.texts[key] = now
	w.reusesIDs = w.reusesIDs || seen && before != now
	return seen && !w.reusesIDs
}
