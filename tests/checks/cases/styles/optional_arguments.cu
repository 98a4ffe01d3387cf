// A pointer that a kernel tests for null may be null.

__global__ void affine(float* x, const float* bias, float* saved) {
  float value = x[threadIdx.x];
  if (bias != nullptr) value += bias[threadIdx.x];
  x[threadIdx.x] = value;
  saved[threadIdx.x] = bias[threadIdx.x]; // expect: global-out-of-bounds
}
__global__ void affineOrDone(float* x, const float* bias) {
  if (!bias) return;
  x[threadIdx.x] += bias[threadIdx.x];
}
// The launcher gives this one a buffer of its own.
__global__ void affineWithOwn(float* x, const float* bias) {
  if (bias) x[threadIdx.x] *= 2;
  x[threadIdx.x] += bias[threadIdx.x];
}
void applyAffine(float* x, const float* bias, float* saved, int width) {
  if (width != 64) return;
  affine<<<1, width>>>(x, bias, saved);
  affineOrDone<<<1, width>>>(x, bias);
  affineWithOwn<<<1, width>>>(x, saved + 64);
}

__global__ void shift(float* x, const float* by) {
  x[threadIdx.x] += by[threadIdx.x]; // expect: global-out-of-bounds
}
__global__ void shiftIf(float* x, const float* by, bool hasBy) {
  if (hasBy) x[threadIdx.x] += by[threadIdx.x];
}
__global__ void shiftSome(float* x, const float* by, int count) {
  if (threadIdx.x < count) x[threadIdx.x] += by[threadIdx.x];
}
void shifts(float* x, const float* by, bool hasBy) {
  shift<<<1, 32>>>(x, hasBy ? by : nullptr);
  shiftIf<<<1, 32>>>(x, hasBy ? by : nullptr, hasBy);
  shiftSome<<<1, 32>>>(x, hasBy ? by : nullptr, hasBy ? 32 : 0);
}

__global__ void scaleWithCap(float* data, const float* cap) {
  __shared__ float scale;
  if (threadIdx.x == 0)
    scale = 2;
  if (cap != nullptr) {
    if (threadIdx.x == 0)
      scale = fminf(scale, *cap);
    __syncthreads();
  }
  data[threadIdx.x] *= scale; // expect: shared-race
}
void scaleAllWithCap(float* data, const float* cap) { scaleWithCap<<<1, 128>>>(data, cap); }

struct Epilogue {
  const float* scale;
  const float* bias;
};
__global__ void finishPairs(float2* out, Epilogue epilogue) {
  const float scale = epilogue.scale[threadIdx.x];
  out[threadIdx.x].x = epilogue.bias ? scale + epilogue.bias[0] : scale;
  out[threadIdx.x].y = scale + epilogue.bias[1]; // expect: global-out-of-bounds
}
void finishAllPairs(float2* out, Epilogue epilogue) { finishPairs<<<1, 128>>>(out, epilogue); }

__global__ void mirrorOrLookUp(float* data, const float* table) {
  extern __shared__ float staged[];
  if (table != nullptr) {
    data[threadIdx.x] = table[threadIdx.x];
  } else {
    staged[threadIdx.x] = data[threadIdx.x];
    __syncthreads();
    data[threadIdx.x] = staged[127 - threadIdx.x];
  }
}
void mirrorOrLookUpAll(float* data, const float* table) {
  mirrorOrLookUp<<<1, 128, (table ? 1 : 128) * sizeof(float)>>>(data, table);
}

__global__ void mirrorUnlessGiven(float* data, const float* table) {
  __shared__ float staged[64];
  if (table != nullptr)
    data[threadIdx.x] = table[threadIdx.x];
  else
    staged[threadIdx.x] = data[threadIdx.x]; // expect: shared-out-of-bounds
}
void mirrorAllUnlessGiven(float* data, const float* table) { mirrorUnlessGiven<<<1, 128>>>(data, table); }
