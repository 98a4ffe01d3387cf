#include <cstdio>

__global__ void tick(int* counters) { counters[threadIdx.x] = 1; }

struct Replay {
  int *device, *host;
  cudaStream_t stream;
  cudaGraph_t graph;
  cudaGraphExec_t work;

  Replay() {
    cudaMalloc(&device, 32 * sizeof(int));
    cudaMallocHost(&host, 32 * sizeof(int));
    cudaStreamCreate(&stream);
    cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
    tick<<<1, 32, 0, stream>>>(device);
    cudaMemcpyAsync(host, device, 32 * sizeof(int), cudaMemcpyDeviceToHost, stream);
    cudaStreamEndCapture(stream, &graph);
    cudaGraphInstantiate(&work, graph, 0);
  }
};

int readsTooSoon() {
  Replay replay;
  replay.host[0] = 0;
  cudaGraphLaunch(replay.work, replay.stream);
  return replay.host[3]; // expect: async-read-before-sync
}

int waitsFirst() {
  Replay replay;
  cudaGraphLaunch(replay.work, replay.stream);
  cudaStreamSynchronize(replay.stream);
  return replay.host[3];
}

void releasesTooSoon() {
  Replay replay;
  cudaFree(replay.device);
  cudaGraphLaunch(replay.work, replay.stream); // expect: use-after-free
}

void pointsElsewhere(cudaGraph_t other) {
  Replay replay;
  cudaFree(replay.device);
  cudaGraphExecUpdateResultInfo result;
  cudaGraphExecUpdate(replay.work, other, &result);
  cudaGraphLaunch(replay.work, replay.stream);
}

int throughEvent(const int* device, cudaStream_t stream, int* waited) {
  int* host;
  cudaEvent_t ready;
  cudaMallocHost(&host, 2 * sizeof(int));
  cudaEventCreate(&ready);
  cudaMemcpyAsync(host, device, sizeof(int), cudaMemcpyDeviceToHost, stream);
  cudaEventRecord(ready, stream);
  cudaEventSynchronize(ready);
  *waited = host[0];
  cudaMemcpyAsync(host + 1, device, sizeof(int), cudaMemcpyDeviceToHost, stream);
  cudaEventRecord(ready, stream);
  cudaStreamWaitEvent(0, ready, 0);
  return host[1]; // expect: async-read-before-sync
}
