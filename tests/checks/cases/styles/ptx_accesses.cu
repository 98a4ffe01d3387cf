// Loads and stores in inline PTX.

__device__ unsigned toShared(const void* pointer) {
  unsigned address;
  asm("{ .reg .u64 wide; cvta.to.shared.u64 wide, %1; cvt.u32.u64 %0, wide; }" : "=r"(address) : "l"(pointer));
  return address;
}

__global__ void storesPastEnd(float* data) {
  asm volatile("st.global.f32 [%0], %1;" ::"l"(data + blockIdx.x * 64 + threadIdx.x), "f"(0.0f)); // expect: global-out-of-bounds
}
void clearAll(float* data, int n) { storesPastEnd<<<(n + 63) / 64, 64>>>(data); }

__global__ void loadsPair(float* out) {
  __shared__ __align__(8) float cells[64];
  cells[threadIdx.x] = out[threadIdx.x];
  __syncthreads();
  float2 pair;
  asm volatile("ld.shared.v2.f32 {%0, %1}, [%2 + 4];" : "=f"(pair.x), "=f"(pair.y) : "r"(toShared(cells))); // expect: misaligned-access
  out[threadIdx.x] = pair.x + pair.y;
}

__global__ void loadsMatrixTooSoon(const uint4* in, unsigned* out) {
  __shared__ uint4 rows[64];
  rows[threadIdx.x] = in[threadIdx.x];
  asm volatile("ldmatrix.sync.aligned.m8n8.x1.shared.b16 {%0}, [%1];" : "=r"(out[threadIdx.x]) : "r"(toShared(rows + threadIdx.x % 8))); // expect: shared-race
}
// Only the first eight lanes' addresses count.
__global__ void loadsMatrix(const uint4* in, unsigned* out) {
  __shared__ uint4 rows[64];
  rows[threadIdx.x] = in[threadIdx.x];
  __syncthreads();
  asm volatile("ldmatrix.sync.aligned.m8n8.x1.shared.b16 {%0}, [%1];" : "=r"(out[threadIdx.x]) : "r"(toShared(rows + threadIdx.x % 32 * 8)));
}
void loads(const uint4* in, unsigned* out, float* numbers) {
  loadsPair<<<1, 64>>>(numbers);
  loadsMatrixTooSoon<<<1, 64>>>(in, out);
  loadsMatrix<<<1, 64>>>(in, out);
}

__device__ float loadIf(const float* from, bool wanted) {
  float value = 0;
  asm volatile("{ .reg .pred p; setp.ne.b32 p, %2, 0; @p ld.global.f32 %0, [%1]; }" : "+f"(value) : "l"(from), "r"((int)wanted)); // expect: global-out-of-bounds
  return value;
}
__global__ void loadsOneMore(float* out, const float* in, int n) {
  const int i = blockIdx.x * 64 + threadIdx.x;
  const float value = loadIf(in + i, i <= n);
  if (i < n) out[i] = value;
}
__global__ void storesUnlessPast(float* out, int n) {
  const int i = blockIdx.x * 64 + threadIdx.x;
  asm volatile("{ .reg .pred past; setp.ge.s32 past, %1, %2; @!past st.global.f32 [%0], 0f00000000; }" ::"l"(out + i), "r"(i), "r"(n));
}
void underPredicates(float* out, const float* in, int n) {
  loadsOneMore<<<(n + 63) / 64, 64>>>(out, in, n);
  storesUnlessPast<<<(n + 63) / 64, 64>>>(out, n);
}
