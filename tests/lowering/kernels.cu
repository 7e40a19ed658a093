// Ordinary CUDA kernels. kernels.ll is what this gives:
//   clang -x cuda --cuda-device-only --cuda-gpu-arch=sm_80 --cuda-feature=+ptx80 -nocudainc -nocudalib -O2 -S
//   -emit-llvm
#define __global__ __attribute__((global))
#define __device__ __attribute__((device))
#define __shared__ __attribute__((shared))
#define __constant__ __attribute__((constant))
#include <__clang_cuda_builtin_vars.h>
typedef unsigned u32;
typedef unsigned long long u64;
typedef unsigned char u8;
struct __attribute__((aligned(16))) f4 {
  float x, y, z, w;
};
struct P {
  int n;
  float a;
  double s;
  short k[3];
  float *p;
};
__constant__ float coef[16];
__device__ int counter;
__device__ int table[8] = {1, 2, 3, 5, 8, 13, 21, 34};
#define GID (blockIdx.x * blockDim.x + threadIdx.x)
extern "C" {
__global__ void saxpy(int n, float a, const float *__restrict__ x, float *y) {
  int i = GID;
  if (i < n)
    y[i] = a * x[i] + y[i];
}
__global__ void gridstride(int n, const double *x, double *y) {
  for (int i = GID; i < n; i += blockDim.x * gridDim.x)
    y[i] = x[i] / 3.0 + 1;
}
__global__ void reduce(const float *in, float *out, int n) {
  __shared__ float s[256];
  u32 t = threadIdx.x, i = GID;
  s[t] = i < n ? in[i] : 0;
  __syncthreads();
  for (u32 k = blockDim.x / 2; k > 0; k >>= 1) {
    if (t < k)
      s[t] += s[t + k];
    __syncthreads();
  }
  if (t == 0)
    __nvvm_atom_add_gen_f(out, s[0]);
}
__global__ void warpsum(const int *in, int *out) {
  int v = in[GID];
  for (int o = 16; o > 0; o /= 2)
    v += __nvvm_shfl_sync_down_i32(~0u, v, o, 31);
  if ((threadIdx.x & 31) == 0)
    __nvvm_atom_add_gen_i(out, v);
}
__global__ void hist(const u8 *d, int n, int *h) {
  __shared__ int b[256];
  b[threadIdx.x] = 0;
  __syncthreads();
  int i = GID;
  if (i < n)
    __nvvm_atom_add_gen_i(&b[d[i]], 1);
  __syncthreads();
  __nvvm_atom_add_gen_i(&h[threadIdx.x], b[threadIdx.x]);
}
__global__ void transpose(const float *a, float *b, int w, int h) {
  __shared__ float t[32][33];
  int x = blockIdx.x * 32 + threadIdx.x, y = blockIdx.y * 32 + threadIdx.y;
  if (x < w && y < h)
    t[threadIdx.y][threadIdx.x] = a[y * w + x];
  __syncthreads();
  x = blockIdx.y * 32 + threadIdx.x;
  y = blockIdx.x * 32 + threadIdx.y;
  if (x < h && y < w)
    b[y * h + x] = t[threadIdx.x][threadIdx.y];
}
__global__ void matmul(const float *a, const float *b, float *c, int n) {
  int r = blockIdx.y * 16 + threadIdx.y, k = blockIdx.x * 16 + threadIdx.x;
  float s = 0;
  _Pragma("nounroll") for (int i = 0; i < n; i++) s += a[r * n + i] * b[i * n + k];
  c[r * n + k] = s;
}
__global__ void divs(int *p, u32 *q, long *r, int d) {
  int i = GID;
  p[i] = p[i] / 7 + p[i] % d + p[i] / 4;
  q[i] = q[i] / 10 + q[i] % 7;
  r[i] = r[i] / d + r[i] % 1000;
}
__global__ void vec(const f4 *a, f4 *b, float s) {
  int i = GID;
  f4 v = a[i];
  v.x *= s;
  v.y *= s;
  v.z += s;
  v.w -= s;
  b[i] = v;
}
__global__ void byval(P p, int *o) {
  int i = GID;
  if (i < p.n) {
    p.p[i] = p.a * p.s;
    o[i] = p.k[1];
  }
}
__global__ void bits(u32 *p, u64 *q) {
  int i = GID;
  u32 x = p[i];
  x ^= x << 13;
  x ^= x >> 17;
  x = (x << 5) | (x >> 27);
  if (x & 8)
    x += __builtin_popcount(x);
  p[i] = ((x >> 4) & 0xff) + __builtin_clz(x | 1) + (x & 64 ? 3 : 9);
  q[i] = q[i] * 6364136223846793005ull + (q[i] >> 33) + (u64)x * x;
}
__global__ void sw(int *p) {
  int i = GID;
  switch (p[i]) {
  case 0:
    p[i] = table[i & 7];
    break;
  case 1:
    p[i + 1] = 2;
    break;
  case 7:
    counter++;
    break;
  default:
    p[i] = -1;
  }
}
__global__ void local(int *p, int k) {
  int a[10];
  for (int j = 0; j < 10; j++)
    a[j] = p[j];
  p[0] = a[k];
}
__device__ __attribute__((noinline)) float helper(float x, int k) { return x * coef[k & 15]; }
__global__ void calls(float *p) {
  int i = GID;
  p[i] = helper(p[i], i) + __builtin_sqrtf(p[i + 1]) + __builtin_fminf(p[i], 1.f) + __builtin_fabsf(p[i]);
}
__global__ void gray(const u8 *rgb, u8 *g, int n) {
  int i = GID;
  if (i >= n)
    return;
  int v = (77 * rgb[3 * i] + 150 * rgb[3 * i + 1] + 29 * rgb[3 * i + 2]) >> 8;
  g[i] = v > 255 ? 255 : v;
}
__global__ void relu(_Float16 *h, short *s, bool *f, signed char *c) {
  int i = GID;
  _Float16 v = h[i];
  h[i] = v > 0 ? v : (_Float16)0;
  s[i] = s[i] < 0 ? -s[i] : s[i] * 3;
  f[i] = !f[i] && c[i] > 5;
  c[i] = c[i] / 3;
}
__global__ void stencil(const float *a, float *b, int n) {
  int i = GID;
  if (i > 0 && i < n - 1)
    b[i] = 0.25f * a[i - 1] + 0.5f * a[i] + 0.25f * a[i + 1];
}
__global__ void mandel(int *o, int w) {
  int i = GID;
  float cx = (i % w) * 0.01f - 2, cy = (i / w) * 0.01f - 1, x = 0, y = 0;
  int k = 0;
  while (k < 100 && x * x + y * y < 4) {
    float t = x * x - y * y + cx;
    y = 2 * x * y + cy;
    x = t;
    k++;
  }
  o[i] = k;
}
__global__ void lock(int *m, int *v) {
  while (__nvvm_atom_cas_gen_i(m, 0, 1) != 0)
    ;
  *v += 1;
  __nvvm_membar_gl();
  __nvvm_atom_xchg_gen_i(m, 0);
}
}
