// Faults that take a capped y, a block with spare rows, or data that passes a guard.

__global__ void centreRows(float* rows, int count) {
  __shared__ float first;
  for (long row = blockIdx.y; row < count; row += gridDim.y) {
    if (threadIdx.x == 0)
      first = rows[row * 64]; // expect: shared-race
    __syncthreads();
    rows[row * 64 + threadIdx.x] -= first;
  }
}

void centre(float* rows, int count) {
  centreRows<<<dim3(1, min(count, 65535)), 64>>>(rows, count);
}

// The warps that have no row also load their part of the weights.
__global__ void weighRows(const float* weights, float* rows, int count) {
  __shared__ float staged[128];
  const long row = blockIdx.x * 4L + threadIdx.x / 32;
  if (row >= count)
    return;
  staged[threadIdx.x] = weights[threadIdx.x];
  __syncthreads();
  rows[row * 32 + threadIdx.x % 32] = staged[127 - threadIdx.x % 32]; // expect: uninitialized-read
}

void weigh(const float* weights, float* rows, int count) {
  weighRows<<<(count + 3) / 4, 128>>>(weights, rows, count);
}

__global__ void countRouted(const int* experts, int* out) {
  __shared__ int counts[128];
  counts[threadIdx.x] = 0;
  const int expert = experts[threadIdx.x];
  if (expert < 128)
    atomicAdd(&counts[expert], 1); // expect: shared-race
  __syncthreads();
  out[threadIdx.x] = counts[threadIdx.x];
}

// The second part starts where the launch's bytes end.
__global__ void stageLabels(const int* lengths, const int* labels, int* out, int longest) {
  extern __shared__ int pool[];
  for (int place = threadIdx.x; place < lengths[blockIdx.x]; place += blockDim.x)
    pool[longest + place] = labels[place]; // expect: shared-out-of-bounds
  __syncthreads();
  out[blockIdx.x] = pool[0];
}

void routeAndStage(const int* experts, const int* lengths, int* out, int longest) {
  countRouted<<<1, 128>>>(experts, out);
  stageLabels<<<1, 64, longest * sizeof(int)>>>(lengths, experts, out, longest);
}

__global__ void clearSlots(int* slots) {
  slots[blockIdx.x * blockDim.x + threadIdx.x] = 0; // expect: global-out-of-bounds
}

// Only a power of two gets past the test.
int* makeTable(int capacity) {
  int* slots = nullptr;
  if ((capacity & (capacity - 1)) != 0)
    return slots;
  cudaMalloc(&slots, capacity * sizeof(int));
  clearSlots<<<capacity / 256 + 1, 256>>>(slots);
  return slots;
}

// The table has an entry for each block.
__global__ void paintTiles(const float2* colours, float* image, int width, int height) {
  const float2 colour = colours[blockIdx.y * gridDim.x + blockIdx.x];
  const int x = blockIdx.x * 16 + threadIdx.x;
  const int y = blockIdx.y * 16 + threadIdx.y;
  if (x < width && y < height)
    image[long(y) * width + x] = colour.x;
}

void paint(const float2* colours, float* image, int width, int height) {
  paintTiles<<<dim3((width + 15) / 16, (height + 15) / 16), dim3(16, 16)>>>(colours, image, width, height);
}

void weighThenCentre(const float* weights, float* rows, float* others, cudaStream_t stream) {
  weighRows<<<1, 128>>>(weights, rows, 4); // expect: stream-order
  centreRows<<<1, 64, 0, stream>>>(others, 1);
  cudaStreamSynchronize(stream);
}

__global__ void prefetch(const float4* in, float4* out, int count) { // partly
  __shared__ float4 staged[64];
  const int place = blockIdx.x * 64 + threadIdx.x;
  const auto slot = static_cast<unsigned>(__cvta_generic_to_shared(staged + threadIdx.x));
  asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(slot), "l"(in + place)); // expect: global-out-of-bounds
  asm volatile("cp.async.wait_all;");
  if (place < count)
    out[place] = staged[threadIdx.x];
}

void copyVectors(const float4* in, float4* out, int count) {
  prefetch<<<(count + 63) / 64, 64>>>(in, out, count);
}

// The events put the default stream's half between the caller's work before and after.
void centreHalves(float* rows, cudaStream_t stream, cudaEvent_t forked, cudaEvent_t joined) {
  cudaEventRecord(forked, stream);
  cudaStreamWaitEvent(0, forked);
  centreRows<<<1, 64>>>(rows, 1);
  cudaEventRecord(joined, 0);
  centreRows<<<1, 64, 0, stream>>>(rows + 64, 1);
  cudaStreamWaitEvent(stream, joined);
}
