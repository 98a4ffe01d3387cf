// Addresses into the caller's buffers that take one size for another, and their mended twins.

__global__ void transposeFaulty(const float* in, float* out, int width, int height) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x;
  const int y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x < width && y < height)
    out[x * width + y] = in[y * width + x]; // expect: global-out-of-bounds
}

__global__ void transpose(const float* in, float* out, int width, int height) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x;
  const int y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x < width && y < height)
    out[x * height + y] = in[y * width + x];
}

// Its launcher takes only squares.
__global__ void transposeSquare(const float* in, float* out, int width, int height) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x;
  const int y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x < width && y < height)
    out[x * width + y] = in[y * width + x];
}

struct Plane {
  int width;
  int height;
};

__device__ float largestIn(const float* plane, const Plane& size, int4 box) {
  const int right = min(max(box.z, 0), size.width);
  const int bottom = min(max(box.w, 0), size.height);
  float largest = 0;
  for (int y = box.y; y < bottom; ++y)
    for (int x = box.x; x < right; ++x)
      largest = fmaxf(largest, plane[y * size.height + x]); // expect: global-out-of-bounds
  return largest;
}

__global__ void poolBoxes(const float* planes, const int4* boxes, float* out, Plane size) {
  out[blockIdx.x] = largestIn(planes + size_t(blockIdx.x) * size.width * size.height, size, boxes[blockIdx.x]);
}

// A corner of a square, and the first columns of a table, are parts of longer rows.
__global__ void copyCorner(const float* in, float* out, int side, int corner) {
  for (int y = threadIdx.y; y < corner; y += blockDim.y)
    for (int x = threadIdx.x; x < corner; x += blockDim.x)
      out[y * corner + x] = in[y * side + x];
}

__global__ void firstColumns(const float* in, float* out, int columns, int kept) {
  float sum = 0;
  for (int x = 0; x < columns; ++x)
    sum += in[size_t(blockIdx.x) * columns + x];
  for (int x = threadIdx.x; x < kept; x += blockDim.x)
    out[size_t(blockIdx.x) * kept + x] = in[size_t(blockIdx.x) * columns + x] / sum;
}

__global__ void cutBand(const float* in, float* band, int side, int first, int end) {
  const int x = first + threadIdx.x;
  for (int y = 0; y < side && x < end; ++y)
    band[y * side + x - first] = in[x];
}

__global__ void pairSums(const float* a, const float* b, float* out, int aCount, int bCount) {
  for (int pair = threadIdx.x; pair < aCount * bCount; pair += blockDim.x)
    out[pair] = a[pair / aCount] + b[pair % bCount]; // expect: global-out-of-bounds
}

// Each layout has its own way to the channel.
__global__ void addBias(float* data, const float* bias, int pixels, int channels, bool isLast) {
  for (int place = threadIdx.x; place < pixels * channels; place += blockDim.x)
    data[place] += bias[isLast ? place % channels : place / pixels];
}

__global__ void markEnds(const int* keys, bool* isEdge, int count) {
  const int place = blockIdx.x * blockDim.x + threadIdx.x;
  if (place >= count)
    return;
  if (place == 0 || keys[place - 1] != keys[place])
    isEdge[place] = true;
  if (keys[place + 1] != keys[place]) // expect: global-out-of-bounds
    isEdge[place] = true;
}

__global__ void markEndsMended(const int* keys, bool* isEdge, int count) {
  const int place = blockIdx.x * blockDim.x + threadIdx.x;
  if (place >= count)
    return;
  const bool isLast = place + 1 == count;
  if (place == 0 || keys[place - 1] != keys[place])
    isEdge[place] = true;
  if (isLast || keys[place + 1] != keys[place])
    isEdge[place] = true;
}

__global__ void firstAbove(const float* rows, int* found, int length) {
  int column = 0;
  for (; column <= length; ++column)
    if (rows[size_t(blockIdx.x) * length + column] > 0) // expect: global-out-of-bounds
      break;
  found[blockIdx.x] = column;
}

__global__ void pickLabel(const float* scores, const int* labels, float* out, int classes) {
  const int label = labels[blockIdx.x];
  const float score = scores[size_t(blockIdx.x) * classes + label]; // expect: global-out-of-bounds
  out[blockIdx.x] = label < 0 ? 0 : score;
}

__global__ void pickLabelMended(const float* scores, const int* labels, float* out, int classes) {
  const int label = labels[blockIdx.x];
  const float* score = &scores[size_t(blockIdx.x) * classes + label];
  const bool isIgnored = label < 0 || label >= classes;
  out[blockIdx.x] = isIgnored ? 0 : *score;
}

__global__ void doubleRows(const float* in, float* out, int length) {
  const int column = blockIdx.y * blockDim.x + threadIdx.x;
  const float value = in[size_t(blockIdx.x) * length + column]; // expect: global-out-of-bounds
  if (column < length)
    out[size_t(blockIdx.x) * length + column] = 2 * value;
}

__global__ void difference(const float* in, float* out, int count) {
  const int place = blockIdx.x * blockDim.x + threadIdx.x;
  if (place < count)
    out[place] = in[place] - in[place - 1]; // expect: global-out-of-bounds
}

// Its launcher steps over the margin.
__global__ void differenceInside(const float* in, float* out, int count) {
  const int place = blockIdx.x * blockDim.x + threadIdx.x;
  if (place < count)
    out[place] = in[place] - in[place - 1];
}

// These two count on a margin, and the third guards one end.
__global__ void shift(const float* in, float* out, int count) {
  if (threadIdx.x < count)
    out[threadIdx.x] = in[int(threadIdx.x) - 1];
}

__global__ void smooth(const float* in, float* out, int count) {
  const int place = blockIdx.x * blockDim.x + threadIdx.x;
  if (place < count)
    out[place] = in[place - 1] + in[place] + in[place + 1];
}

__global__ void smoothToEnd(const float* in, float* out, int count) {
  const int place = blockIdx.x * blockDim.x + threadIdx.x;
  if (place + 1 < count)
    out[place] = in[place - 1] + in[place] + in[place + 1]; // expect: global-out-of-bounds
}

void run(const float* in, float* out, int* numbers, bool* flags, int width, int height, int depth) {
  const dim3 tiles((width + 15) / 16, (height + 15) / 16);
  transposeFaulty<<<tiles, dim3(16, 16)>>>(in, out, width, height);
  transpose<<<tiles, dim3(16, 16)>>>(in, out, width, height);
  poolBoxes<<<8, 1>>>(in, reinterpret_cast<int4*>(numbers), out, {width, height});
  copyCorner<<<1, dim3(16, 16)>>>(in, out, width, height);
  firstColumns<<<8, 64>>>(in, out, width, height);
  cutBand<<<1, 64>>>(in, out, width, depth, height);
  pairSums<<<1, 64>>>(in, in, out, width, height);
  addBias<<<1, 64>>>(out, in, width, height, *flags);
  markEnds<<<(width + 63) / 64, 64>>>(numbers, flags, width);
  markEndsMended<<<(width + 63) / 64, 64>>>(numbers, flags, width);
  firstAbove<<<8, 1>>>(in, numbers, width);
  pickLabel<<<8, 1>>>(in, numbers, out, width);
  pickLabelMended<<<8, 1>>>(in, numbers, out, width);
  doubleRows<<<dim3(8, (width + 63) / 64), 64>>>(in, out, width);
  difference<<<(width + 63) / 64, 64>>>(in, out, width);
  differenceInside<<<(width + 63) / 64, 64>>>(in + 1, out, width);
  shift<<<1, 64>>>(in, out, width);
  smooth<<<(width + 63) / 64, 64>>>(in, out, width);
  smoothToEnd<<<(width + 63) / 64, 64>>>(in, out, width);
  if (width == height)
    transposeSquare<<<tiles, dim3(16, 16)>>>(in, out, width, height);
}

__global__ void gatherByStep(float* out, const float* in, const int* at, int rows, int width, int picks) {
  const int batch = blockIdx.z, row = blockIdx.y;
  if (row >= rows)
    return;
  const float* source = in + long(batch) * rows * width + long(row) * picks;
  out[long(batch) * rows + row] = source[at[0]]; // expect: global-out-of-bounds
}
void gatherAllByStep(float* out, const float* in, const int* at, int rows, int width, int picks) {
  if (rows <= 4096)
    gatherByStep<<<dim3(1, rows, 4), 1>>>(out, in, at, rows, width, picks);
}

__global__ void appendToPages(float* keys, float* values, const long* slots, int pageSize, long pageStride) {
  const long slot = slots[blockIdx.x];
  const long place = slot / pageSize * pageStride + slot % pageSize * 32 + threadIdx.x;
  if (slot >= 0)
    keys[place] = 1;
  values[place] = 1; // expect: global-out-of-bounds
}
void appendAllToPages(float* keys, float* values, const long* slots, int pageSize, long pageStride) {
  appendToPages<<<8, 32>>>(keys, values, slots, pageSize, pageStride);
}

__global__ void gatherOfBatch(float* out, const float* in, const int* at, int points, int picks) {
  for (int pick = threadIdx.x; pick < picks; pick += blockDim.x) {
    const int point = at[blockIdx.x * long(picks) + pick];
    if (point >= 0 && point < points)
      out[blockIdx.x * long(picks) + pick] = in[blockIdx.x * long(picks) + point]; // expect: global-out-of-bounds
  }
}
void gatherOfAllBatches(float* out, const float* in, const int* at, int points, int picks) {
  gatherOfBatch<<<4, 128>>>(out, in, at, points, picks);
}
