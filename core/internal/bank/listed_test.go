package bank

import (
	"errors"
	"fmt"
	"testing"
)

// converter accepts two units of one quantity. It reports only the first unit that it does not know.
func converter(complain func(unit string) error) func(object) (string, error) {
	quantity := map[string]int{"ell": 1, "rod": 1, "pk": 2, "gill": 2, "tun": 2, "st": 3, "dram": 3}
	return func(args object) (string, error) {
		from, to := text(args, "from"), text(args, "to")
		for _, unit := range []string{from, to} {
			if quantity[unit] == 0 {
				return "", complain(unit)
			}
		}
		if quantity[from] != quantity[to] {
			return "", errors.New("these measure different things")
		}
		return "fine", nil
	}
}

func TestASmallSearchUsesTheValuesThatAnErrorLists(t *testing.T) {
	const known, seeds = "ell, rod, pk, gill, tun, st, dram", 60
	for name, complain := range map[string]func(string) error{
		"repeating the value": func(u string) error { return fmt.Errorf("unknown unit %q. Known: %s", u, known) },
		"pointing at nothing": func(string) error { return errors.New("Try one of: " + known) },
		"in JSON": func(u string) error {
			return errors.New(string(encode(object{"bad": u, "allowed": splitList(known)})))
		},
	} {
		s := server{{name: "convert", schema: takes("from", "to", "note"), answer: converter(complain)}}
		for _, size := range []int{8, 16} {
			reached := 0
			for seed := range uint64(seeds) {
				reached += oneIf(tally(s.search(t, Config{Size: size, Seed: seed})["convert"], succeeded) > 0)
			}
			t.Logf("%s, bank of %d: %d of %d seeds", name, size, reached, seeds)
			if reached < seeds*95/100 {
				t.Errorf("%s, bank of %d: only %d of %d seeds made a call succeed", name, size, reached, seeds)
			}
		}
	}
}
