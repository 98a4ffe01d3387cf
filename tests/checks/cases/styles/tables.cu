// Tables in shared memory, and rows in global memory, that loaded data indexes.

constexpr int kBins = 64;
constexpr int kWarps = 4;
constexpr int kThreads = 32 * kWarps;

__global__ void countBeforeClearing(const unsigned* keys, unsigned* totals) {
  __shared__ unsigned bins[kWarps * kBins];
  for (int i = threadIdx.x; i < kWarps * kBins; i += kThreads)
    bins[i] = 0;
  unsigned* own = bins + threadIdx.x / 32 * kBins;
  atomicAdd(own + keys[threadIdx.x] % kBins, 1); // expect: shared-race
  __syncthreads();
  totals[threadIdx.x] = bins[threadIdx.x] + bins[threadIdx.x + kThreads];
}

__global__ void sumWhileCounting(const unsigned* keys, unsigned* totals) {
  __shared__ unsigned bins[kWarps * kBins];
  for (int i = threadIdx.x; i < kWarps * kBins; i += kThreads)
    bins[i] = 0;
  __syncthreads();
  atomicAdd(&bins[threadIdx.x / 32 * kBins + keys[threadIdx.x] % kBins], 1);
  unsigned sum = 0;
  for (int warp = 0; warp < kWarps && threadIdx.x < kBins; ++warp)
    sum += bins[warp * kBins + threadIdx.x]; // expect: shared-race
  totals[threadIdx.x] = sum;
}

__global__ void countWithoutAtomics(const unsigned* keys, unsigned* totals) {
  __shared__ unsigned bins[kWarps * kBins];
  for (int i = threadIdx.x; i < kWarps * kBins; i += kThreads)
    bins[i] = 0;
  __syncthreads();
  ++bins[threadIdx.x / 32 * kBins + keys[threadIdx.x] % kBins]; // expect: shared-race
  __syncthreads();
  totals[threadIdx.x] = bins[threadIdx.x] + bins[threadIdx.x + kThreads];
}

// A column for each thread needs neither atomics nor barriers.
__global__ void countInColumns(const unsigned* keys, unsigned* totals) {
  __shared__ unsigned bins[8 * kThreads];
  for (int bin = 0; bin < 8; ++bin)
    bins[bin * kThreads + threadIdx.x] = 0;
  ++bins[keys[threadIdx.x] % 8 * kThreads + threadIdx.x];
  for (int bin = 0; bin < 8; ++bin)
    totals[bin * kThreads + threadIdx.x] = bins[bin * kThreads + threadIdx.x];
}

__global__ void refillWhileLookingUp(const float* tables, const int* codes, float* out) {
  __shared__ float table[kThreads];
  float sum = 0;
  for (int part = 0; part < 4; ++part) {
    table[threadIdx.x] = tables[part * kThreads + threadIdx.x]; // expect: shared-race
    __syncthreads();
    sum += table[codes[part * kThreads + threadIdx.x]];
  }
  out[threadIdx.x] = sum;
}

__global__ void pickBeforeFilled(const float* values, const int* pivot, float* out) {
  __shared__ float row[kThreads];
  row[threadIdx.x] = values[threadIdx.x];
  out[threadIdx.x] = row[*pivot]; // expect: shared-race
}

__global__ void pickWhenFilled(const float* values, const int* pivot, float* out) {
  __shared__ float row[kThreads];
  row[threadIdx.x] = values[threadIdx.x];
  __syncthreads();
  out[threadIdx.x] = row[*pivot];
}

__global__ void scoreWhileScaling(float* rows, const int* labels, float* scores) {
  float* row = rows + blockIdx.x * kThreads;
  if (threadIdx.x == 0)
    scores[blockIdx.x] = row[labels[blockIdx.x]];
  row[threadIdx.x] *= 2; // expect: global-race
}

__global__ void scoreThenScale(float* rows, const int* labels, float* scores) {
  float* row = rows + blockIdx.x * kThreads;
  if (threadIdx.x == 0)
    scores[blockIdx.x] = row[labels[blockIdx.x]];
  __syncthreads();
  row[threadIdx.x] *= 2;
}

void count(const unsigned* keys, unsigned* totals) {
  countBeforeClearing<<<1, kThreads>>>(keys, totals);
  sumWhileCounting<<<1, kThreads>>>(keys, totals);
  countWithoutAtomics<<<1, kThreads>>>(keys, totals);
  countInColumns<<<1, kThreads>>>(keys, totals);
}

void lookUp(float* values, const int* indices, float* out) {
  refillWhileLookingUp<<<1, kThreads>>>(values, indices, out);
  pickBeforeFilled<<<1, kThreads>>>(values, indices, out);
  pickWhenFilled<<<1, kThreads>>>(values, indices, out);
  scoreWhileScaling<<<8, kThreads>>>(values, indices, out);
  scoreThenScale<<<8, kThreads>>>(values, indices, out);
}
