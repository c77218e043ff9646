package ffi

import (
	"reflect"
	"runtime"
	"structs"
	"sync/atomic"
	"unsafe"

	"github.com/ebitengine/purego"
	"golang.org/x/sys/unix"

	"github.com/gopapi/gopapi/internal/base/callback"
)

// spare keeps one heap value for reuse. Unlike a sync.Pool it survives garbage
// collection, so a steady caller never allocates.
type spare[T any] struct{ value atomic.Pointer[T] }

func (s *spare[T]) take() *T {
	value := s.value.Swap(nil)
	if value != nil {
		return value
	}
	return new(T)
}

func (s *spare[T]) put(value *T) { s.value.Store(value) }

// Func is a C function that takes integers and pointers and returns a status.
type Func struct {
	symbol
	frames spare[funcFrame]
}

// funcFrame holds the arguments and the result of one call. It lives on the heap, because a
// goroutine's stack may move while C has the address.
type funcFrame struct {
	args [5]uintptr
	out  uint64
}

// Call calls f. Convert a Go pointer in the argument list itself, as
// uintptr(unsafe.Pointer(p)), which keeps it in place for the call.
//
//go:uintptrescapes
func (f *Func) Call(args ...uintptr) error { return f.call(args) }

// CallWith calls f with up to four integers or handles, without allocating.
func (f *Func) CallWith(args ...uintptr) error {
	_, err := f.Get(args...) // C ignores an argument that it does not declare
	return err
}

// Get calls f(args..., &out) in the same way, for an out of at most 64 bits.
func (f *Func) Get(args ...uintptr) (uint64, error) { return f.Exchange(0, args...) }

// GetInt is Get for an f(&out) that gives a count or a version.
func (f *Func) GetInt() (int, error) {
	number, err := f.Get()
	return int(number), err
}

// GetText calls f(buffer, size, device), which is how drivers give a device's name or PCI address.
func (f *Func) GetText(device uintptr) (string, error) {
	var text [256]byte
	err := f.Call(uintptr(unsafe.Pointer(&text)), uintptr(len(text)), device)
	return unix.ByteSliceToString(text[:]), err
}

// Exchange is Get for an out that has a value on entry.
func (f *Func) Exchange(in uint64, args ...uintptr) (uint64, error) {
	frame := f.frames.take()
	defer f.frames.put(frame)
	*frame = funcFrame{out: in}
	count := copy(frame.args[:], args)
	frame.args[count] = uintptr(unsafe.Pointer(&frame.out))
	err := f.call(frame.args[:])
	return frame.out, err
}

// Header begins every parameter struct of CUPTI and Perfworks.
type Header struct {
	_          structs.HostLayout
	structSize uintptr
	pPriv      uintptr
}

// Size returns the size that the struct declares.
func (h *Header) Size() uintptr { return h.structSize }

// HeaderOf returns the Header for a struct that is passed inside another.
func HeaderOf[P any]() Header { return Header{structSize: StructSize(reflect.TypeFor[P]())} }

// StructSize is NVIDIA's size of a struct: up to the end of its last field,
// without tail padding. The libraries tell a struct's versions apart by it.
func StructSize(t reflect.Type) uintptr {
	last := t.Field(t.NumField() - 1)
	return last.Offset + last.Type.Size()
}

// Call is a C function that takes a pointer to the struct P, which begins with
// a Header, and returns a status.
type Call[P any] struct {
	symbol
	header   Header
	pointers []uintptr // offsets of P's pointer fields
	frames   spare[callFrame[P]]
}

// callFrame holds the copy of a parameter struct that C sees. Like funcFrame, it lives on the heap.
type callFrame[P any] struct {
	params P
	_      [256]byte // zeros, for a library whose struct is longer than we know
	args   [1]uintptr
	pinner runtime.Pinner
}

// Params returns the type P, for comparison with the vendor's header.
func (c *Call[P]) Params() reflect.Type { return reflect.TypeFor[P]() }

func (c *Call[P]) bind(found symbol) {
	c.symbol = found
	c.header = HeaderOf[P]()
	for i := range c.Params().NumField() {
		if field := c.Params().Field(i); field.Type.Kind() == reflect.Pointer {
			c.pointers = append(c.pointers, field.Offset)
		}
	}
}

// Do fills in the Header, calls c and leaves its results in *params. It pins
// what the fields of P point at, but not what that points at in turn. It does
// not allocate.
func (c *Call[P]) Do(params *P) error {
	frame := c.frames.take()
	defer c.frames.put(frame)
	frame.params = *params
	base := unsafe.Pointer(&frame.params)
	*(*Header)(base) = c.header
	for _, offset := range c.pointers {
		if pointer := *(*unsafe.Pointer)(unsafe.Add(base, offset)); pointer != nil {
			frame.pinner.Pin(pointer)
		}
	}
	frame.args[0] = uintptr(base)
	err := c.call(frame.args[:])
	frame.pinner.Unpin()
	*params = frame.params
	var cleared P
	frame.params = cleared // so that the spare frame keeps none of the caller's memory alive
	return err
}

// StatusText asks f(status, &text) for the name of a status. It returns the
// empty string if f does not know it.
func StatusText(f *Func, status int) string {
	// A copy with no library names no status, so a failure here cannot recurse.
	plain := Func{symbol: symbol{&Library{}, f.name, f.address}}
	text, err := plain.Get(uintptr(status))
	if err != nil {
		return ""
	}
	return GoString(uintptr(text))
}

// Word calls a function that returns something other than a status, and is present. Its
// arguments are as those of Call.
//
//go:uintptrescapes
func (f *Func) Word(args ...uintptr) uintptr {
	result, _, _ := purego.SyscallN(f.address, args...)
	return result
}

// ReturnedText is StatusText for an f(status) that returns the text.
func ReturnedText(f *Func, status int) string { return GoString(f.Word(uintptr(status))) }

// CallAt calls a function by its address, and returns its status.
func CallAt(address uintptr, args ...uintptr) int {
	status, _, _ := purego.SyscallN(address, args...)
	return int(int32(status))
}

// NewCallback returns a C function that calls f, which must not panic. It takes at most six
// integers or pointers, and before them one struct of at most 168 bytes. A process can make
// only a few callbacks, and never frees one.
func NewCallback(f any) uintptr { return callback.Guard(purego.NewCallback(f)) }
