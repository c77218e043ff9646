// The functions of the stand-in libcuda that look into a graph. cuda.c includes it. A node is a launch.
//
// STANDIN_NODES makes each node of 7 blocks seem special, although it runs as the others do. It is one of:
//   host     the node is a host function
//   cluster  it is launched in clusters
//   early    an edge lets a node start early

static bool nodes_are(const char *kind) { return !strcmp(getenv("STANDIN_NODES") ?: "", kind); }
static bool node_is(CUgraphNode node, const char *kind) { return nodes_are(kind) && ((launch *)node)->blocks == 7; }

CUresult cuGraphGetNodes(CUgraph graph, CUgraphNode *nodes, size_t *count) {
  MAY_FAIL(0);
  for (size_t i = 0; nodes && i < *count; i++) nodes[i] = i < graph->count ? (CUgraphNode)&graph->launches[i] : NULL;
  if (!nodes || *count > graph->count) *count = graph->count;
  return CUDA_SUCCESS;
}

CUresult cuGraphNodeGetType(CUgraphNode node, CUgraphNodeType *type) {
  REQUIRE(node);
  *type = node_is(node, "host") ? CU_GRAPH_NODE_TYPE_HOST : CU_GRAPH_NODE_TYPE_KERNEL;
  return CUDA_SUCCESS;
}

CUresult cuGraphKernelNodeGetParams(CUgraphNode node, CUDA_KERNEL_NODE_PARAMS *p) {
  const launch *l = (launch *)node;
  *p = (CUDA_KERNEL_NODE_PARAMS){l->kernel, 1, l->blocks, 1, l->block_size / 2, 1, 2};
  return CUDA_SUCCESS;
}

CUresult cuGraphKernelNodeGetAttribute(CUgraphNode node, CUkernelNodeAttrID attribute, CUkernelNodeAttrValue *value) {
  memset(value, 0, sizeof *value);
  if (attribute == CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION && node_is(node, "cluster")) value->clusterDim.x = 7;
  return CUDA_SUCCESS;
}

CUresult cuGraphGetEdges_v2(CUgraph graph, CUgraphNode *from, CUgraphNode *to, CUgraphEdgeData *data, size_t *count) {
  REQUIRE(!from || (to && data && *count == graph->count - 1));
  *count = graph->count ? graph->count - 1 : 0;
  for (size_t i = 0; from && i < *count; i++) {
    from[i] = (CUgraphNode)&graph->launches[i];
    to[i] = (CUgraphNode)&graph->launches[i + 1];
    data[i] = (CUgraphEdgeData){.type = node_is(to[i], "early") ? CU_GRAPH_DEPENDENCY_TYPE_PROGRAMMATIC : 0};
  }
  return CUDA_SUCCESS;
}

CUresult cuFuncGetName(const char **name, CUfunction kernel) {
  *name = symbol_of(kernel);
  return CUDA_SUCCESS;
}

CUresult cuKernelGetName(const char **name, CUkernel kernel) { return CUDA_ERROR_INVALID_VALUE; }
