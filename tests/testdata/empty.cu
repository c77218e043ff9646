// Launches empty kernels, so that the host's time for a launch limits the speed. An iteration is 100 launches.
//
//   empty ITERATIONS
#include <nvtx3/nvToolsExt.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>

__global__ void nothing() {}

int main(int argc, char **argv) {
  int iterations = argc > 1 ? atoi(argv[1]) : 1000;
  cudaStream_t stream;
  cudaStreamCreate(&stream);
  nothing<<<1, 1, 0, stream>>>();
  cudaDeviceSynchronize();
  auto start = std::chrono::steady_clock::now();
  nvtxRangePushA("solve");
  for (int launch = 0; launch < 100 * iterations; launch++) nothing<<<1, 1, 0, stream>>>();
  cudaError_t status = cudaDeviceSynchronize();
  nvtxRangePop();
  double us = std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start).count();
  printf("%.1f us an iteration, %s\n", us / iterations, cudaGetErrorString(status));
  return status != cudaSuccess;
}
