// The functions of the stand-in libcuda that look into a graph. cuda.c includes it. A node is a launch.
//
// STANDIN_HOST_NODES  a node of 7 blocks is said to be a host function, although it still runs the kernel

CUresult cuGraphGetNodes(CUgraph graph, CUgraphNode *nodes, size_t *count) {
  MAY_FAIL(0);
  for (size_t i = 0; nodes && i < *count; i++) nodes[i] = i < graph->count ? (CUgraphNode)&graph->launches[i] : NULL;
  if (!nodes || *count > graph->count) *count = graph->count;
  return CUDA_SUCCESS;
}

CUresult cuGraphNodeGetType(CUgraphNode node, CUgraphNodeType *type) {
  REQUIRE(node);
  bool is_host = getenv("STANDIN_HOST_NODES") && ((launch *)node)->blocks == 7;
  *type = is_host ? CU_GRAPH_NODE_TYPE_HOST : CU_GRAPH_NODE_TYPE_KERNEL;
  return CUDA_SUCCESS;
}

CUresult cuGraphKernelNodeGetParams(CUgraphNode node, CUDA_KERNEL_NODE_PARAMS *p) {
  const launch *l = (launch *)node;
  *p = (CUDA_KERNEL_NODE_PARAMS){l->kernel, 1, l->blocks, 1, l->block_size / 2, 1, 2};
  return CUDA_SUCCESS;
}

CUresult cuFuncGetName(const char **name, CUfunction kernel) {
  *name = symbol_of(kernel);
  return CUDA_SUCCESS;
}

CUresult cuKernelGetName(const char **name, CUkernel kernel) { return CUDA_ERROR_INVALID_VALUE; }
