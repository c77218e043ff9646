// Slow kernels and their cures, for the tests of `gopapi explain`. A comment "culprit: NAME" marks each line
// at which the warps of the kernel NAME wait because of its fault.
// nvcc -O2 -lineinfo -arch=native causes.cu -o causes; ./causes NAME[,NAME...] [LAUNCHES [graph]]
// A name is that of a kernel, or slow or cured for a group. With no LAUNCHES, or 0, each gets 20 ms of the GPU.
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <cuda_runtime.h>
#include <functional>
#include <string>

// An array has 256 MiB, five times an H100's L2 cache.
constexpr int kSide = 8192, kFloats = kSide * kSide, kBlock = 256, kWarp = 32;
// This many blocks fill any GPU several times.
constexpr int kGrid = 8192;

__device__ __forceinline__ int thread() { return blockIdx.x * blockDim.x + threadIdx.x; }

// Both add up a matrix in pieces of 32. In the first, neighbouring threads read 128 bytes apart.
__global__ void uncoalesced(const float *in, float *out) {
  const float *piece = in + thread() * kWarp;
  float sum = 0;
#pragma unroll 1
  for (int i = 0; i < kWarp; i++) sum += piece[i];  // culprit: uncoalesced
  out[thread()] = sum;
}

__global__ void coalesced(const float *in, float *out) {
  const float *piece = in + thread() / kWarp * kWarp * kWarp + threadIdx.x % kWarp;
  float sum = 0;
#pragma unroll 8
  for (int i = 0; i < kWarp; i++) sum += piece[i * kWarp];
  out[thread()] = sum;
}

// Each thread adds up a row of a tile. With rows of 32 floats, a warp reads one bank 32 times.
template <int kPitch>
__device__ __forceinline__ volatile float *tileRow() {
  __shared__ float tile[kWarp * kPitch];
  for (int i = threadIdx.x; i < kWarp * kPitch; i += blockDim.x) tile[i] = i;
  __syncthreads();
  return tile + threadIdx.x % kWarp * kPitch;
}

__global__ void conflicting(float *out) {
  volatile float *row = tileRow<kWarp>();
  float sum = 0;
  for (int i = 0; i < 128; i++) sum += row[i % kWarp];  // culprit: conflicting
  out[thread()] = sum;
}

__global__ void padded(float *out) {
  volatile float *row = tileRow<kWarp + 1>();
  float sum = 0;
  for (int i = 0; i < 128; i++) sum += row[i % kWarp];
  out[thread()] = sum;
}

// 64 values are live at once, and two blocks of 1024 threads leave each thread 32 registers.
constexpr int kLive = 64;

__device__ __forceinline__ float stir(float seed, int rounds) {
  float v[kLive], sum = 0;
#pragma unroll
  for (int i = 0; i < kLive; i++) v[i] = seed + i;  // culprit: spilling
#pragma unroll 1
  for (int round = 0; round < rounds; round++) {
#pragma unroll
    for (int i = 0; i < kLive; i++) v[i] = fmaf(v[i], 0.5f, v[(i + 7) % kLive] * 0.25f);  // culprit: spilling
  }
#pragma unroll
  for (int i = 0; i < kLive; i++) sum += v[i];
  return sum;
}

__global__ void __launch_bounds__(1024, 2) spilling(float *out, int rounds) { out[thread()] = stir(thread(), rounds); }
__global__ void __launch_bounds__(kBlock) roomy(float *out, int rounds) { out[thread()] = stir(thread(), rounds); }

// One thread in 32 has much to do. In the first, that is one in each warp; in the second, those share warps.
__global__ void divergent(float *out, int rounds) {
  float x = thread();
  if (threadIdx.x % kWarp == 0) {
    for (int i = 0; i < rounds; i++) x = fmaf(x, 0.999f, 0.5f);  // culprit: divergent
  }
  out[thread()] = x;
}

__global__ void converged(float *out, int rounds) {
  float x = thread();
  if (blockIdx.x < gridDim.x / kWarp) {
    for (int i = 0; i < rounds; i++) x = fmaf(x, 0.999f, 0.5f);
  }
  out[thread()] = x;
}

// These differ only in their grids.
__device__ __forceinline__ void relax(float *out, int n) {
  for (int i = thread(); i < n; i += gridDim.x * blockDim.x) {
    float x = i;
    for (int j = 0; j < 256; j++) x = fmaf(x, 0.999f, 0.5f);
    out[i] = x;
  }
}

__global__ void narrow(float *out, int n) { relax(out, n); }
__global__ void wide(float *out, int n) { relax(out, n); }

// Both add up an array. The compiler cannot join atomics of floats, since that would change their rounding.
__global__ void contended(const float *in, int n, float *sum) {
  for (int i = thread(); i < n; i += gridDim.x * blockDim.x) atomicAdd(sum, in[i]);  // culprit: contended
}

__global__ void reduced(const float *in, int n, float *sums) {
  float sum = 0;
  for (int i = thread(); i < n; i += gridDim.x * blockDim.x) sum += in[i];
  for (int distance = kWarp / 2; distance > 0; distance /= 2) sum += __shfl_down_sync(~0u, sum, distance);
  if (threadIdx.x % kWarp == 0) atomicAdd(sums + blockIdx.x * kWarp, sum);
}

// A constant with no f is a double.
__global__ void promoted(float *out, int rounds) {
  float x = thread();
  for (int i = 0; i < rounds; i++) x = x * 0.999 + 0.5;  // culprit: promoted
  out[thread()] = x;
}

__global__ void single(float *out, int rounds) {
  float x = thread();
  for (int i = 0; i < rounds; i++) x = x * 0.999f + 0.5f;
  out[thread()] = x;
}

// The first is launched for each step, and the second takes many steps.
__global__ void brief(float *out) { out[thread()] = out[thread()] * 0.999f + 0.5f; }

__global__ void fused(float *out, int steps) {
  float x = out[thread()];
  for (int i = 0; i < steps; i++) x = x * 0.999f + 0.5f;
  out[thread()] = x;
}

// This one is at the roof of DRAM.
__global__ void streaming(const float4 *in, float4 *out) { out[thread()] = in[thread()]; }

struct Workload {
  const char *name, *group;
  std::function<void()> launch;
  // This is for a kernel that is too short for launchesFor, whose events would time the host.
  int leastLaunches = 0;
};

// Returns how many launches take 20 ms. A profiler can only lengthen a launch, so the shortest counts.
int launchesFor(const Workload &workload, cudaStream_t stream) {
  cudaEvent_t start, end;
  for (cudaEvent_t *event : {&start, &end}) cudaEventCreate(event);
  float shortest = 20;
  for (int i = 0; i < 6; i++) {
    float ms = shortest;
    cudaEventRecord(start, stream);
    workload.launch();
    cudaEventRecord(end, stream);
    cudaEventSynchronize(end);
    cudaEventElapsedTime(&ms, start, end);
    shortest = std::min(shortest, ms);
  }
  for (cudaEvent_t event : {start, end}) cudaEventDestroy(event);
  return std::max<int>(20 / std::max(shortest, 0.002f), workload.leastLaunches);
}

void runAsGraph(const Workload &workload, int launches, cudaStream_t stream) {
  cudaGraph_t graph;
  cudaGraphExec_t executable;
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  workload.launch();
  cudaStreamEndCapture(stream, &graph);
  cudaGraphInstantiateWithFlags(&executable, graph, 0);
  for (int i = 0; i < launches; i++) cudaGraphLaunch(executable, stream);
  cudaStreamSynchronize(stream);
  cudaGraphExecDestroy(executable);
  cudaGraphDestroy(graph);
}

int main(int argc, char **argv) {
  int launches = argc > 2 ? atoi(argv[2]) : 0;
  bool asGraph = argc == 4 && strcmp(argv[3], "graph") == 0;
  if (argc < 2 || (argc > 3 && !(asGraph && launches > 0))) {
    fputs("usage: causes NAME[,NAME...] [LAUNCHES [graph]]\n", stderr);
    return 2;
  }
  float *x, *y;
  for (float **array : {&x, &y}) {
    cudaMalloc(array, kFloats * sizeof(float));
    cudaMemset(*array, 0, kFloats * sizeof(float));
  }
  cudaStream_t s = nullptr;
  if (asGraph) cudaStreamCreate(&s);

  const Workload workloads[] = {
      {"uncoalesced", "slow", [&] { uncoalesced<<<kGrid, kBlock, 0, s>>>(x, y); }},
      {"coalesced", "cured", [&] { coalesced<<<kGrid, kBlock, 0, s>>>(x, y); }},
      {"conflicting", "slow", [&] { conflicting<<<kGrid, kBlock, 0, s>>>(y); }},
      {"padded", "cured", [&] { padded<<<kGrid, kBlock, 0, s>>>(y); }},
      {"spilling", "slow", [&] { spilling<<<kGrid / 4, 1024, 0, s>>>(y, 16); }},
      {"roomy", "cured", [&] { roomy<<<kGrid, kBlock, 0, s>>>(y, 16); }},
      {"divergent", "slow", [&] { divergent<<<kGrid, kBlock, 0, s>>>(y, 8192); }},
      {"converged", "cured", [&] { converged<<<kGrid, kBlock, 0, s>>>(y, 8192); }},
      {"narrow", "slow", [&] { narrow<<<8, kBlock, 0, s>>>(y, kGrid * kBlock); }},
      {"wide", "cured", [&] { wide<<<kGrid, kBlock, 0, s>>>(y, kGrid * kBlock); }},
      {"contended", "slow", [&] { contended<<<1024, kBlock, 0, s>>>(x, kFloats / 8, y); }},
      {"reduced", "cured", [&] { reduced<<<1024, kBlock, 0, s>>>(x, kFloats / 8, y); }},
      {"promoted", "slow", [&] { promoted<<<kGrid, kBlock, 0, s>>>(y, 512); }},
      {"single", "cured", [&] { single<<<kGrid, kBlock, 0, s>>>(y, 512); }},
      {"brief", "slow", [&] { brief<<<1024, kBlock, 0, s>>>(y); }, 1500},
      {"fused", "cured", [&] { fused<<<1024, kBlock, 0, s>>>(y, 8192); }},
      {"streaming", "cured", [&] { streaming<<<kFloats / 4 / kBlock, kBlock, 0, s>>>((float4 *)x, (float4 *)y); }},
  };

  std::string wanted = std::string(",") + argv[1] + ",";
  auto isWanted = [&](const char *name) { return wanted.find(std::string(",") + name + ",") != std::string::npos; };
  int ran = 0;
  for (const Workload &workload : workloads) {
    if (!isWanted(workload.name) && !isWanted(workload.group)) continue;
    ran++;
    if (asGraph) {
      runAsGraph(workload, launches, s);
      continue;
    }
    for (int left = launches > 0 ? launches : launchesFor(workload, s); left > 0; left--) workload.launch();
    cudaStreamSynchronize(s);
  }
  cudaError_t status = cudaDeviceSynchronize();
  if (status == cudaSuccess) status = cudaGetLastError();
  printf("%d workloads, %s\n", ran, cudaGetErrorString(status));
  return ran == 0 || status != cudaSuccess;
}
