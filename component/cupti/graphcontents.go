package cupti

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/gopapi/gopapi/component/cupti/internal/device"
	"github.com/gopapi/gopapi/internal/backend"
	"github.com/gopapi/gopapi/native/cuda"
	"github.com/gopapi/gopapi/native/tracing"
)

// graphFunctions matches the driver's functions that make, update or destroy a graph that can be launched.
// A change of one node is nearly always of its arguments, so the names still serve to choose launches.
var graphFunctions = regexp.MustCompile(`^cuGraph(Instantiate|Exec(Update|Destroy)|NodeSetEnabled)`)

// graphs has the contents of the graphs that can be launched, by handle. The driver shows those only before a graph is
// instantiated, and the program may then destroy the original.
var graphs sync.Map

// graphsAreWatched says that replayers must be ready for graphs.
var graphsAreWatched atomic.Bool

var watchGraphs = sync.OnceValue(func() error {
	tracer, err := device.LoadTracer()
	if err != nil {
		return err
	}
	driver, _ := cuda.Load() // the tracer has loaded it
	graphsAreWatched.Store(true)
	return tracer.WatchReturns(graphFunctions, func(function string, call tracing.Callback) {
		noteGraphCall(driver, function, call)
	})
})

// WatchGraphs implements backend.KernelReplaying.
func (nvidia) WatchGraphs() error { return watchGraphs() }

// Graph implements backend.KernelReplaying.
func (nvidia) Graph(handle uintptr) backend.Graph {
	stored, _ := graphs.Load(handle)
	graph, _ := stored.(backend.Graph)
	return graph
}

// noteGraphCall takes a call of one of graphFunctions that has succeeded.
func noteGraphCall(driver *cuda.Driver, function string, call tracing.Callback) {
	switch first := call.Argument(0); {
	case strings.HasPrefix(function, "cuGraphInstantiate"):
		original := call.Argument(1)
		graph, prepared := instantiating.Load(original)
		if !prepared {
			graph = inspectGraph(driver, cuda.Graph(original))
		}
		graphs.Store(call.Result(), graph)
	case strings.HasPrefix(function, "cuGraphExecDestroy"):
		graphs.Delete(first)
	case strings.HasPrefix(function, "cuGraphExecUpdate"):
		before := nvidia{}.Graph(first)
		updated := inspectGraph(driver, cuda.Graph(call.Argument(1)))
		updated.NoReplay = cmp.Or(before.NoReplay, updated.NoReplay)
		updated.Replayable = before.Replayable && updated.NoReplay == ""
		graphs.Store(first, updated)
	case strings.HasPrefix(function, "cuGraphNodeSetEnabled"):
		// A replay gives a record of a node that is disabled, and no range, so the two could not be paired.
		changed := nvidia{}.Graph(first)
		changed.NoReplay = "the program disables or enables its nodes"
		changed.Replayable = false
		graphs.Store(first, changed)
	}
}

func inspectGraph(driver *cuda.Driver, graph cuda.Graph) backend.Graph {
	inspection := graphInspection{driver, backend.Graph{Complete: true}}
	inspection.addGraph(graph)
	slices.Sort(inspection.Symbols)
	inspection.Symbols = slices.Compact(inspection.Symbols)
	switch {
	case inspection.NoReplay != "":
	case !inspection.Complete:
		inspection.NoReplay = "the driver does not show its nodes"
	case inspection.Nodes > mostReplayedNodes:
		inspection.NoReplay = fmt.Sprintf("it has %d nodes, and the limit is %d", inspection.Nodes, mostReplayedNodes)
	}
	return inspection.Graph
}

// graphInspection goes on after a failure, which only makes the result less certain.
type graphInspection struct {
	driver *cuda.Driver
	backend.Graph
}

func (g *graphInspection) addGraph(graph cuda.Graph) {
	nodes, err := g.driver.GraphGetNodes(graph)
	if err != nil {
		g.Complete = false
		return
	}
	g.Nodes += len(nodes)
	if isPlain, _ := g.driver.GraphEdgesArePlain(graph); !isPlain { // false on failure
		g.NoReplay = "a kernel in it may start before the previous one has ended"
	}
	for _, node := range nodes {
		if err := g.addNode(node); err != nil {
			g.Complete = false
		}
	}
}

func (g *graphInspection) addNode(node cuda.GraphNode) error {
	nodeType, err := g.driver.GraphNodeGetType(node)
	if err != nil {
		return err
	}
	switch nodeType {
	case cuda.KernelNode:
		symbol, err := g.driver.GraphKernelSymbol(node)
		if err != nil {
			return err
		}
		g.Symbols = append(g.Symbols, symbol)
		if isPlain, _ := g.driver.GraphKernelIsPlain(node); !isPlain { // false on failure
			g.NoReplay = "a kernel in it is launched in clusters or cooperatively"
		}
	case cuda.ChildGraphNode:
		child, err := g.driver.GraphChildGraphNodeGetGraph(node)
		if err != nil {
			return err
		}
		g.addGraph(child)
	case cuda.MemcpyNode, cuda.MemsetNode, cuda.EmptyNode:
	case cuda.ConditionalNode:
		g.Complete = false // The driver does not show its bodies.
		g.NoReplay = "it has a conditional node"
	default:
		g.NoReplay = "it has a node that is no kernel, copy, memset or child graph"
	}
	return nil
}
