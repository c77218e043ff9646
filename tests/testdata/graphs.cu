// Graphs of known size, for the tests of kernel replay. Each kernel adds to its own input, so the printed sums show
// whether every launch has taken effect just once.
// nvcc -O2 -arch=native graphs.cu -o graphs; ./graphs LAUNCHES
#include <cstdio>
#include <cstdlib>
#include <cuda_runtime.h>

constexpr int kBlock = 64;

// A kernel's name says how many blocks it has, and it adds `by` to its sum for each of them.
__global__ void two(int *sum, int by) { if (threadIdx.x == 0) atomicAdd(sum, by); }
__global__ void three(int *sum, int by) { if (threadIdx.x == 0) atomicAdd(sum, by); }
__global__ void five(int *sum, int by) { if (threadIdx.x == 0) atomicAdd(sum, by); }
__global__ void seven(int *sum, int by) { if (threadIdx.x == 0) atomicAdd(sum, by); }
__global__ void eleven(int *sum, int by) { if (threadIdx.x == 0) atomicAdd(sum, by); }
__global__ void thirteen(int *sum, int by) { if (threadIdx.x == 0) atomicAdd(sum, by); }

// Each of these runs in a graph that gopapi does not replay, for the reason that its name gives.
__global__ void hosted(int *sum) { atomicAdd(sum, 1); }
__global__ void clustered(int *sum) { atomicAdd(sum, 1); }
__global__ void cooperating(int *sum) { atomicAdd(sum, 1); }
__global__ void early(int *sum) { atomicAdd(sum, 1); }

int *sums;
cudaStream_t stream, side;

template <typename Work>
cudaGraph_t capture(Work work) {
  cudaGraph_t graph;
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  work();
  cudaStreamEndCapture(stream, &graph);
  return graph;
}

// The original is destroyed at once, as frameworks do.
cudaGraphExec_t instantiate(cudaGraph_t graph) {
  cudaGraphExec_t executable;
  cudaGraphInstantiateWithFlags(&executable, graph, 0);
  cudaGraphDestroy(graph);
  return executable;
}

// The chain has a memset and a copy between its kernels.
cudaGraph_t chain(int by) {
  return capture([&] {
    two<<<2, kBlock, 0, stream>>>(sums, by);
    cudaMemsetAsync(sums + 8, 0, 4096, stream);
    three<<<3, kBlock, 0, stream>>>(sums + 1, by);
    cudaMemcpyAsync(sums + 7, sums + 1, sizeof(int), cudaMemcpyDeviceToDevice, stream);
    two<<<2, kBlock, 0, stream>>>(sums, by);
  });
}

cudaGraph_t branches() {
  cudaEvent_t forked, joined;
  cudaEventCreate(&forked);
  cudaEventCreate(&joined);
  return capture([&] {
    cudaEventRecord(forked, stream);
    cudaStreamWaitEvent(side, forked);
    five<<<5, kBlock, 0, stream>>>(sums + 2, 1);
    seven<<<7, kBlock, 0, side>>>(sums + 3, 1);
    five<<<5, kBlock, 0, stream>>>(sums + 2, 1);
    seven<<<7, kBlock, 0, side>>>(sums + 3, 1);
    cudaEventRecord(joined, side);
    cudaStreamWaitEvent(stream, joined);
  });
}

// This launches a graph that is built node by node: as it is, and with another argument.
void launchWithChanges() {
  cudaGraph_t graph, child = capture([] { thirteen<<<13, kBlock, 0, stream>>>(sums + 5, 1); });
  cudaGraphCreate(&graph, 0);
  cudaGraphNode_t first, empty, last;
  cudaGraphAddChildGraphNode(&first, graph, nullptr, 0, child);
  cudaGraphAddEmptyNode(&empty, graph, &first, 1);
  int *sum = sums + 5, by = 10;
  void *arguments[] = {&sum, &by};
  cudaKernelNodeParams kernel = {(void *)thirteen, dim3(13), dim3(kBlock), 0, arguments, nullptr};
  cudaGraphAddKernelNode(&last, graph, &empty, 1, &kernel);
  cudaGraphExec_t executable;
  cudaGraphInstantiateWithFlags(&executable, graph, cudaGraphInstantiateFlagAutoFreeOnLaunch);
  cudaGraphLaunch(executable, stream);
  by = 100;
  cudaGraphExecKernelNodeSetParams(executable, last, &kernel);
  cudaGraphLaunch(executable, stream);
}

void launchWith(cudaLaunchAttribute attribute, void (*kernel)(int *)) {
  cudaLaunchConfig_t config = {dim3(4), dim3(kBlock), 0, stream, &attribute, 1};
  cudaLaunchKernelEx(&config, kernel, sums + 6);
}

void launchTheUnreplayable() {
  auto run = [](auto work) { cudaGraphLaunch(instantiate(capture(work)), stream); };
  run([] {
    hosted<<<4, kBlock, 0, stream>>>(sums + 6);
    cudaLaunchHostFunc(stream, [](void *) {}, nullptr);
  });
  run([] {
    cudaLaunchAttribute cluster = {cudaLaunchAttributeClusterDimension};
    cluster.val.clusterDim = {2, 1, 1};
    launchWith(cluster, clustered);
  });
  run([] {
    cudaLaunchAttribute cooperative = {cudaLaunchAttributeCooperative};
    cooperative.val.cooperative = 1;
    launchWith(cooperative, cooperating);
  });
  run([] {
    cudaLaunchAttribute overlap = {cudaLaunchAttributeProgrammaticStreamSerialization};
    overlap.val.programmaticStreamSerializationAllowed = 1;
    launchWith(overlap, early);
    launchWith(overlap, early);
  });
}

int main(int argc, char **argv) {
  int launches = argc > 1 ? atoi(argv[1]) : 1;
  cudaMalloc(&sums, 8192);
  cudaMemset(sums, 0, 8192);
  cudaStreamCreate(&stream);
  cudaStreamCreate(&side);
  cudaGraphExec_t chained = instantiate(chain(1)), branched = instantiate(branches());
  for (int i = 0; i < launches; i++) {
    cudaGraphLaunch(chained, stream);
    eleven<<<11, kBlock, 0, stream>>>(sums + 4, 1);
    cudaGraphLaunch(branched, stream);
  }
  launchWithChanges();
  launchTheUnreplayable();
  cudaGraphExecUpdateResultInfo updated;
  cudaGraphExecUpdate(chained, chain(1000), &updated);
  cudaGraphLaunch(chained, stream);
  cudaStreamSynchronize(stream);
  cudaGraphExecDestroy(chained);

  int result[8];
  cudaMemcpy(result, sums, sizeof result, cudaMemcpyDeviceToHost);
  for (int sum : result) printf("%d ", sum);
  cudaError_t status = cudaGetLastError();
  puts(cudaGetErrorString(status));
  return status != cudaSuccess;
}
