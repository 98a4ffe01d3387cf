// Guards in loops over tiles and ranges, behind the helpers that libraries wrap them in.

template <class Element>
struct View {
  Element* data;
  int rows;
  int columns;
  __device__ Element& operator()(long row, long column) const { return data[row * columns + column]; } // expect: global-out-of-bounds
  __device__ bool holds(long row, long column) const { return row >= 0 && row <= rows && column < columns; }
};

template <class Function>
__device__ void forEach(long count, Function function) {
  for (long place = blockIdx.x * long(blockDim.x) + threadIdx.x; place < count; place += gridDim.x * blockDim.x)
    function(place);
}

__global__ void takeFromBelow(View<const float> in, float* out) {
  forEach(long(in.rows) * in.columns, [&](long place) {
    const long row = place / in.columns;
    const long column = place % in.columns;
    for (int step = 0; step < 2; ++step)
      if (in.holds(row + step, column))
        out[place] += in(row + step, column);
  });
}

__global__ void sumRanges(const float* values, const int* offsets, float* sums) {
  float sum = 0;
  for (int place = offsets[blockIdx.x]; place <= offsets[blockIdx.x + 1]; ++place)
    sum += values[place]; // expect: global-out-of-bounds
  sums[blockIdx.x] = sum;
}

// This table has the last place of each range.
__global__ void sumToLasts(const float* values, const int* firsts, const int* lasts, float* sums) {
  float sum = 0;
  for (int place = firsts[blockIdx.x]; place <= lasts[blockIdx.x]; ++place)
    sum += values[place];
  sums[blockIdx.x] = sum;
}

__global__ void weighTiles(const float* weights, float* out, int rows, int depth) {
  const int row = blockIdx.x;
  if (row >= rows)
    return;
  float sum = 0;
  for (int tile = 0; tile < depth; tile += 32)
    if (tile + threadIdx.x < rows)
      sum += weights[tile + threadIdx.x]; // expect: global-out-of-bounds
  out[row * 32L + threadIdx.x] = sum;
}

__global__ void dotTiles(const float* table, const float* weights, float* out, int depth) {
  float sum = 0;
  for (int tile = 0; tile < (depth + 31) / 32; ++tile) {
    const float value = table[long(blockIdx.x) * depth + tile * 32 + threadIdx.x]; // expect: global-out-of-bounds
    sum += tile * 32 + threadIdx.x < depth ? value * weights[tile * 32 + threadIdx.x] : 0;
  }
  out[blockIdx.x * 32L + threadIdx.x] = sum;
}

__global__ void scaleRows(const float* weights, float* out, int columns, int depth) {
  float sum = 0;
  for (int step = 0; step < depth; ++step)
    sum += weights[step];
  for (int column = threadIdx.x; column < columns; column += 32)
    out[long(blockIdx.x) * depth + column] = sum * weights[long(blockIdx.x) * columns + column]; // expect: global-out-of-bounds
}

// Neither loop runs to a length: one counts tiles, and the other the places of a window.
__global__ void sumCountedTiles(const float* values, float* out, int tiles, int window, int count) {
  const int place = blockIdx.x * 32 + threadIdx.x;
  if (place >= count)
    return;
  float sum = 0;
  for (int tile = 0; tile < tiles; ++tile)
    if (tile * 32 + threadIdx.x < count)
      sum += values[tile * 32 + threadIdx.x];
  for (int step = 0; step < window; ++step)
    if (place + step < count)
      sum += values[place + step];
  out[place] = sum;
}

void run(const float* values, const int* offsets, float* out, int rows, int columns) {
  takeFromBelow<<<16, 64>>>({values, rows, columns}, out);
  sumRanges<<<rows, 1>>>(values, offsets, out);
  sumToLasts<<<rows, 1>>>(values, offsets, offsets + rows, out);
  weighTiles<<<rows, 32>>>(values, out, rows, columns);
  dotTiles<<<rows, 32>>>(values, values, out, columns);
  sumCountedTiles<<<(columns + 31) / 32, 32>>>(values, out, rows, rows, columns);
  scaleRows<<<8, 32>>>(values, out, columns, rows);
}
