// Faults that take some value of the integers that a kernel loads.

__global__ void countLetters(const unsigned* text, unsigned* total) {
  __shared__ unsigned bins[64];
  if (threadIdx.x < 64) bins[threadIdx.x] = 0;
  __syncthreads();
  atomicAdd(&bins[text[threadIdx.x] & 127], 1); // expect: shared-out-of-bounds
  __syncthreads();
  if (threadIdx.x < 64) total[threadIdx.x] = bins[threadIdx.x];
}
__global__ void countClamped(const unsigned* text, unsigned* total) {
  __shared__ unsigned bins[64];
  if (threadIdx.x < 64) bins[threadIdx.x] = 0;
  __syncthreads();
  atomicAdd(&bins[min(text[threadIdx.x], 64U)], 1); // expect: shared-out-of-bounds
  __syncthreads();
  if (threadIdx.x < 64) total[threadIdx.x] = bins[threadIdx.x];
}
__global__ void countWrapped(const unsigned* text, unsigned* total) {
  __shared__ unsigned bins[64];
  if (threadIdx.x < 64) bins[threadIdx.x] = 0;
  __syncthreads();
  atomicAdd(&bins[text[threadIdx.x] % 64], 1);
  __syncthreads();
  if (threadIdx.x < 64) total[threadIdx.x] = bins[threadIdx.x];
}
void count(const unsigned* text, unsigned* total) {
  countLetters<<<1, 128>>>(text, total);
  countClamped<<<1, 128>>>(text, total);
  countWrapped<<<1, 128>>>(text, total);
}

__global__ void smooth(const int* lengths, float* rows) {
  __shared__ float row[129];
  row[threadIdx.x] = rows[threadIdx.x];
  if (threadIdx.x == 0) row[128] = 0;
  if (threadIdx.x < lengths[blockIdx.x]) {
    __syncthreads(); // expect: divergent-barrier
    rows[threadIdx.x] = row[threadIdx.x];
  }
  __syncthreads();
}
// All threads of the block agree on a loaded flag.
__global__ void smoothIfAsked(const int* flags, float* rows) {
  __shared__ float row[128];
  row[threadIdx.x] = rows[threadIdx.x];
  if (flags[blockIdx.x] > 0) {
    __syncthreads();
    rows[threadIdx.x] = row[127 - threadIdx.x];
  }
}
void smoothRow(const int* lengths, float* rows) {
  smooth<<<1, 128>>>(lengths, rows);
  smoothIfAsked<<<1, 128>>>(lengths, rows);
}

// The keys are loaded at indices from shared memory, and some keys make any pair change places.
__global__ void sortByKeys(int* order, const float* keys) {
  __shared__ int places[256];
  const unsigned own = threadIdx.x;
  places[own] = own;
  __syncthreads();
  for (unsigned step = 128; step > 0; step /= 2) {
    const unsigned other = own ^ step;
    if (other > own && keys[places[own]] > keys[places[other]]) { // expect: shared-race
      const int first = places[own];
      places[own] = places[other];
      places[other] = first;
    }
  }
  __syncthreads();
  order[own] = places[own];
}
void sortAllByKeys(int* order, const float* keys) { sortByKeys<<<1, 256>>>(order, keys); }

__global__ void countInHalfCleared(unsigned* totals, const unsigned char* bytes) {
  __shared__ unsigned bins[256];
  bins[threadIdx.x] = 0;
  __syncthreads();
  for (int at = threadIdx.x; at < 1 << 20; at += 128)
    atomicAdd(&bins[bytes[at]], 1);
  __syncthreads();
  totals[threadIdx.x] = bins[threadIdx.x] + bins[threadIdx.x + 128]; // expect: uninitialized-read
}
void countAllInHalfCleared(unsigned* totals, const unsigned char* bytes) {
  countInHalfCleared<<<1, 128>>>(totals, bytes);
}
