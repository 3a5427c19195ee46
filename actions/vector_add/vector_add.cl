// sum[i] = left[i] + right[i], for i below count.
//
// Sixteen floats fill one 512-bit word of a DDR4 bank, so the loop moves a word each cycle.

#ifndef LANES
#define LANES 16
#endif

__attribute__((max_global_work_dim(0)))
__kernel void vector_add(__global const float *restrict left,
                         __global const float *restrict right,
                         __global float *restrict sum,
                         const unsigned count)
{
    for (unsigned base = 0; base < count; base += LANES) {
        #pragma unroll
        for (unsigned lane = 0; lane < LANES; lane++) {
            const unsigned i = base + lane;
            if (i < count)
                sum[i] = left[i] + right[i];
        }
    }
}
