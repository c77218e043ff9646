package cuda

import (
	"errors"
	"slices"
	"structs"
	"unsafe"

	"github.com/gopapi/gopapi/native/internal/ffi"
)

// GraphNode is a CUgraphNode.
type GraphNode uintptr

// GraphNodeType is a CUgraphNodeType.
type GraphNodeType uint32

// The types of node that gopapi tells apart.
const (
	KernelNode      GraphNodeType = 0
	MemcpyNode      GraphNodeType = 1
	MemsetNode      GraphNodeType = 2
	ChildGraphNode  GraphNodeType = 4
	EmptyNode       GraphNodeType = 5
	ConditionalNode GraphNodeType = 13
)

var errCannotInspect = errors.New("the driver lacks a function that inspects graphs")

func requirePresent(functions ...*ffi.Func) error {
	for _, f := range functions {
		if !f.Present() {
			return errCannotInspect
		}
	}
	return nil
}

// GraphGetNodes returns the nodes of a graph, without those of its child graphs.
func (d *Driver) GraphGetNodes(graph Graph) ([]GraphNode, error) {
	f := &d.fn.GraphGetNodes
	if err := requirePresent(f); err != nil {
		return nil, err
	}
	count, err := f.Get(uintptr(graph), 0)
	if err != nil || count == 0 {
		return nil, err
	}
	nodes := make([]GraphNode, count)
	err = f.Call(uintptr(graph), uintptr(unsafe.Pointer(&nodes[0])), uintptr(unsafe.Pointer(&count)))
	return nodes[:min(int(count), len(nodes))], err
}

// GraphNodeGetType returns the type of a node.
func (d *Driver) GraphNodeGetType(node GraphNode) (GraphNodeType, error) {
	if err := requirePresent(&d.fn.GraphNodeGetType); err != nil {
		return 0, err
	}
	nodeType, err := d.fn.GraphNodeGetType.Get(uintptr(node))
	return GraphNodeType(nodeType), err
}

// GraphChildGraphNodeGetGraph returns the graph of a ChildGraphNode, which the node keeps.
func (d *Driver) GraphChildGraphNodeGetGraph(node GraphNode) (Graph, error) {
	if err := requirePresent(&d.fn.GraphGetChild); err != nil {
		return 0, err
	}
	graph, err := d.fn.GraphGetChild.Get(uintptr(node))
	return Graph(graph), err
}

type kernelNodeParams struct {
	_              structs.HostLayout
	function       uintptr `c:"func"`
	gridDimX       uint32
	gridDimY       uint32
	gridDimZ       uint32
	blockDimX      uint32
	blockDimY      uint32
	blockDimZ      uint32
	sharedMemBytes uint32
	kernelParams   uintptr
	extra          uintptr
	kern           uintptr
	ctx            Context
}

// GraphKernelSymbol returns the mangled name of a KernelNode's kernel. It needs a driver for CUDA 12.3 or later.
func (d *Driver) GraphKernelSymbol(node GraphNode) (string, error) {
	if err := requirePresent(&d.fn.GraphKernelNodeGetParams, &d.fn.FuncGetName, &d.fn.KernelGetName); err != nil {
		return "", err
	}
	var p kernelNodeParams
	if err := d.fn.GraphKernelNodeGetParams.Call(uintptr(node), uintptr(unsafe.Pointer(&p))); err != nil {
		return "", err
	}
	getName, handle := &d.fn.FuncGetName, p.function
	if handle == 0 {
		getName, handle = &d.fn.KernelGetName, p.kern
	}
	var name uintptr
	if err := getName.Call(uintptr(unsafe.Pointer(&name)), handle); err != nil {
		return "", err
	}
	return ffi.GoString(name), nil
}

// The attributes of a kernel's launch.
const (
	cooperativeAttribute = 2
	clusterAttribute     = 4
)

// attributeValue is a CUkernelNodeAttrValue, a union. It begins with a flag, or with the three sizes of a cluster.
type attributeValue struct {
	_     [0]uint64
	words [16]uint32
}

// GraphKernelIsPlain reports whether a KernelNode is launched neither in clusters of blocks nor cooperatively.
func (d *Driver) GraphKernelIsPlain(node GraphNode) (bool, error) {
	f := &d.fn.GraphKernelNodeGetAttribute
	if err := requirePresent(f); err != nil {
		return false, err
	}
	var cooperative, cluster attributeValue
	err := errors.Join(
		f.Call(uintptr(node), cooperativeAttribute, uintptr(unsafe.Pointer(&cooperative))),
		f.Call(uintptr(node), clusterAttribute, uintptr(unsafe.Pointer(&cluster))))
	return err == nil && cooperative.words[0] == 0 && slices.Max(cluster.words[:3]) <= 1, err
}

// edgeData is a CUgraphEdgeData. It is 0 for an edge whose second node waits for the end of the first.
type edgeData uint64

// GraphEdgesArePlain reports whether each node of a graph waits for the very end of those that it depends on.
func (d *Driver) GraphEdgesArePlain(graph Graph) (bool, error) {
	f := &d.fn.GraphGetEdges
	if err := requirePresent(f); err != nil {
		return false, err
	}
	count, err := f.Get(uintptr(graph), 0, 0, 0)
	if err != nil || count == 0 {
		return err == nil, err
	}
	from, to, data := make([]GraphNode, count), make([]GraphNode, count), make([]edgeData, count)
	err = f.Call(uintptr(graph), uintptr(unsafe.Pointer(&from[0])), uintptr(unsafe.Pointer(&to[0])),
		uintptr(unsafe.Pointer(&data[0])), uintptr(unsafe.Pointer(&count)))
	return err == nil && slices.Max(data) == 0, err
}
