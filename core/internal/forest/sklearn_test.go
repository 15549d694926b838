//go:build measure && unix

package forest

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"syscall"
	"testing"
	"time"

	"touchstone/core/internal/feature"
	"touchstone/fixtures/gateway"
)

const trained = 100

// halves is labelled answers: trained of each model to train on, and the rest to test on.
type halves struct {
	X, TestX [][]float32
	Y, TestY []int
	Cores    int
}

func deal(p feature.Probe, byModel [][]string) halves {
	h := halves{Cores: runtime.GOMAXPROCS(0)}
	random := rand.New(rand.NewPCG(1, 1))
	for model, texts := range byModel {
		for i, at := range random.Perm(len(texts)) {
			if row := p.Features(texts[at]); i < trained {
				h.X, h.Y = append(h.X, row), append(h.Y, model)
			} else {
				h.TestX, h.TestY = append(h.TestX, row), append(h.TestY, model)
			}
		}
	}
	return h
}

func simulated(b *testing.B, id string, models int) halves {
	p, err := feature.Lookup(id)
	if err != nil {
		b.Fatal(err)
	}
	random := rand.New(rand.NewPCG(2, 2))
	byModel := make([][]string, models)
	for i := range byModel {
		model := gateway.Simulate(fmt.Sprint("sim-", i), p.Prompt, 1)
		for range trained + 6000/models {
			byModel[i] = append(byModel[i], model.Answer(random))
		}
	}
	return deal(p, byModel)
}

// recorded reads one probe of integers.jsonl in the folder $TOUCHSTONE_ANSWERS.
func recorded(b *testing.B, id string) halves {
	data, err := os.ReadFile(filepath.Join(os.Getenv("TOUCHSTONE_ANSWERS"), "integers.jsonl"))
	if err != nil {
		b.Fatalf("TOUCHSTONE_ANSWERS must name the folder of recorded answers: %v", err)
	}
	var models []string
	var byModel [][]string
	for dec := json.NewDecoder(bytes.NewReader(data)); ; {
		var a struct{ Model, Probe, Text string }
		if err := dec.Decode(&a); err == io.EOF {
			return deal(feature.Infer(id, "", slices.Concat(byModel...)), byModel)
		} else if err != nil {
			b.Fatal(err)
		}
		if !slices.Contains(models, a.Model) {
			models, byModel = append(models, a.Model), append(byModel, nil)
		}
		if i := slices.Index(models, a.Model); a.Probe == id {
			byModel[i] = append(byModel[i], a.Text)
		}
	}
}

func cpuSeconds() float64 {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano()).Seconds()
}

// BenchmarkBesideScikitLearn trains both forests on the same features and cores.
func BenchmarkBesideScikitLearn(b *testing.B) {
	for _, id := range []string{"int_0_100", "int_328_508"} {
		b.Run("recorded/"+id, func(b *testing.B) { beside(b, recorded(b, id)) })
	}
	for _, id := range []string{"int100", "bits16", "digits8"} {
		for _, models := range []int{6, 45} {
			b.Run(fmt.Sprintf("simulated/%s/%d-models", id, models), func(b *testing.B) {
				beside(b, simulated(b, id, models))
			})
		}
	}
}

func beside(b *testing.B, h halves) {
	input, err := json.Marshal(h)
	if err != nil {
		b.Fatal(err)
	}
	python := exec.Command(cmp.Or(os.Getenv("TOUCHSTONE_SKLEARN"), "/usr/bin/python3"), "testdata/sklearn_forest.py")
	python.Stdin, python.Stderr = bytes.NewReader(input), os.Stderr
	output, err := python.Output()
	var theirs struct{ Seconds, CPU, Accuracy float64 }
	if err = cmp.Or(err, json.Unmarshal(output, &theirs)); err != nil {
		b.Fatal(err)
	}
	var f *Forest
	start := cpuSeconds()
	for b.Loop() {
		f = Train(h.X, h.Y, slices.Max(h.Y)+1, Config{Seed: 1})
	}
	b.ReportMetric(theirs.CPU*float64(b.N)/(cpuSeconds()-start), "times-less-cpu")
	b.ReportMetric(theirs.Seconds*float64(b.N)/b.Elapsed().Seconds(), "times-faster")
	b.ReportMetric(100*accuracy(f.Posteriors(h.TestX), h.TestY), "%right")
	b.ReportMetric(100*theirs.Accuracy, "%right-sklearn")
}
