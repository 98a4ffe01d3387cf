// Sums at a loaded index, behind tests of the data.

__global__ void unpool(const float* upstream, const int* argmax, float* gradient, int count,
                       int outputs, int inputs) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= count)
    return;
  const int place = argmax[i];
  if (place != -1)
    gradient[size_t(i / outputs) * inputs + place] += upstream[i]; // expect: global-race
}

__global__ void splatShifted(const float* shifts, const float* upstream, float* gradient, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  const float x = i + shifts[i];
  for (int tap = 0; tap < 2; ++tap)
    if (fabsf(x - (int(x) + tap)) < 1 && int(x) + tap < n)
      gradient[int(x) + tap] += upstream[i]; // expect: global-race
}

// One thread has a whole plane, one lane a whole row, and one thread a run of equal keys.
__global__ void unpoolPlanes(const float* upstream, const int* argmax, float* gradient,
                             int channels, int outputs, int inputs) {
  const int plane = blockIdx.x * blockDim.x + threadIdx.x;
  const size_t start = (size_t(plane / channels) * channels + plane % channels) * inputs;
  for (int k = 0; k < outputs; ++k)
    if (const int place = argmax[size_t(plane) * outputs + k]; place != -1)
      gradient[start + place] += upstream[size_t(plane) * outputs + k];
}

__global__ void markLabels(const int* labels, float* gradient, int classes) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  const int row = i / 32;
  if (i % 32 == 0 && labels[row] >= 0)
    gradient[size_t(row) * classes + labels[row]] -= 1;
}

__global__ void sumRuns(const int* keys, const float* totals, float* gradient) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i == 0 || keys[i] != keys[i - 1])
    gradient[keys[i]] += totals[i];
}

__global__ void countTokens(const int* slots, const int* tokens, int* counts, int vocabulary) {
  counts[size_t(slots[threadIdx.x]) * vocabulary + tokens[threadIdx.x]]++;
}

void launchOnRequests(const int* slots, const int* tokens, int* counts, int vocabulary) {
  countTokens<<<1, 128>>>(slots, tokens, counts, vocabulary);
}

void launch(const float* in, const int* indices, float* gradient, int blocks, int a, int b, int c) {
  unpool<<<blocks, 128>>>(in, indices, gradient, a, b, c);
  splatShifted<<<blocks, 128>>>(in, in, gradient, a);
  unpoolPlanes<<<blocks, 128>>>(in, indices, gradient, a, b, c);
  markLabels<<<blocks, 128>>>(indices, gradient, a);
  sumRuns<<<blocks, 128>>>(indices, in, gradient);
}

// Indices that are unique would need neither the zeros nor the sum.
__global__ void densify(float* dense, const int* columns, const float* values) {
  dense[columns[threadIdx.x]] += values[threadIdx.x]; // expect: global-race
}
void clearAndDensify(float* dense, const int* columns, const float* values, int width) {
  cudaMemset(dense, 0, width * sizeof(float));
  densify<<<1, 256>>>(dense, columns, values);
}

__global__ void addToCentres(float* centres, const int* labels, const float* points) {
  centres[labels[threadIdx.x]] += points[threadIdx.x]; // expect: global-race
}
__global__ void relaxByTest(float* distances, const int* ends, const float* offers) {
  const int to = ends[threadIdx.x];
  const float offer = offers[threadIdx.x];
  if (offer < distances[to])
    distances[to] = offer; // expect: global-race
}
__global__ void clampByTest(float* values, const int* places, float cap) {
  const int to = places[threadIdx.x];
  if (values[to] > cap)
    values[to] = cap;
}
void updateAtGroups(float* data, const int* indices, const float* parts) {
  addToCentres<<<1, 256>>>(data, indices, parts);
  relaxByTest<<<1, 256>>>(data, indices, parts);
  clampByTest<<<1, 256>>>(data, indices, 1);
}
