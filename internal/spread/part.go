package spread

import (
	"bytes"
	"compress/zlib"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"

	"github.com/gopapi/gopapi/component"
)

// A part is no number yet, so it travels through regions and reports as an invalid value. Its reason
// is this text, and then a line for each measurement: the GPU, the run and the packed data.
const marker = "it awaits its other passes"

// mostData is some hundred times what one measurement has.
const mostData = 64 << 20

// A new one costs a megabyte, and a report has two parts for each region.
var packers = sync.Pool{New: func() any { return zlib.NewWriter(nil) }}

// Part returns the raw data that was counted for a share, as a value.
func (s *Share) Part(data []byte) component.Value {
	var packed bytes.Buffer
	w := packers.Get().(*zlib.Writer)
	defer packers.Put(w)
	w.Reset(&packed)
	_, _ = w.Write(data) // a buffer takes all
	_ = w.Close()
	return component.Invalid(fmt.Sprintf("%s\n%q %d %s", marker, s.GPU, s.Run, base64.StdEncoding.EncodeToString(packed.Bytes())))
}

// IsPart reports whether a value came from [Share.Part] or [Add].
func IsPart(value component.Value) bool { return strings.HasPrefix(value.Reason(), marker+"\n") }

// Add returns the sum of two parts.
func Add(a, b component.Value) component.Value {
	return component.Invalid(a.Reason() + strings.TrimPrefix(b.Reason(), marker))
}

// Measurements is the data of one GPU in a part.
type Measurements struct {
	Data [][]byte
	// Runs has those that gave any.
	Runs map[int]bool
}

// Unpack returns the measurements of a part, by GPU.
func Unpack(part component.Value) (map[string]*Measurements, error) {
	byGPU := map[string]*Measurements{}
	for line := range strings.Lines(strings.TrimPrefix(part.Reason(), marker+"\n")) {
		gpu, run, data, err := unpackLine(line)
		if err != nil {
			return nil, fmt.Errorf("the raw counters of a run are damaged: %w", err)
		}
		if byGPU[gpu] == nil {
			byGPU[gpu] = &Measurements{Runs: map[int]bool{}}
		}
		byGPU[gpu].Data, byGPU[gpu].Runs[run] = append(byGPU[gpu].Data, data), true
	}
	return byGPU, nil
}

func unpackLine(line string) (gpu string, run int, data []byte, err error) {
	rest := strings.NewReader(line)
	if _, err := fmt.Fscanf(rest, "%q %d ", &gpu, &run); err != nil {
		return "", 0, nil, err
	}
	packed, err := zlib.NewReader(base64.NewDecoder(base64.StdEncoding, rest))
	if err != nil {
		return "", 0, nil, err
	}
	if data, err = io.ReadAll(io.LimitReader(packed, mostData+1)); len(data) > mostData {
		err = errors.New("they are over 64 MiB")
	}
	return gpu, run, data, err
}
