// c = a * b, for row-major matrices: a is rows x depth, and b is depth x columns.
// All three sizes must be multiples of TILE.

#ifndef TILE
#define TILE 32
#endif

__attribute__((max_global_work_dim(0)))
__kernel void gemm(__global const float *restrict a,
                   __global const float *restrict b,
                   __global float *restrict c,
                   const unsigned rows, const unsigned columns, const unsigned depth)
{
    for (unsigned top = 0; top < rows; top += TILE) {
        for (unsigned left = 0; left < columns; left += TILE) {
            float total[TILE][TILE];

            for (unsigned step = 0; step < depth; step += TILE) {
                // b's tile is stored transposed, so that a dot product reads one wide word of each.
                float a_tile[TILE][TILE], b_tile[TILE][TILE];
                #pragma loop_coalesce
                for (unsigned y = 0; y < TILE; y++) {
                    for (unsigned x = 0; x < TILE; x++) {
                        a_tile[y][x] = a[(top + y) * depth + step + x];
                        b_tile[x][y] = b[(step + y) * columns + left + x];
                    }
                }

                #pragma loop_coalesce
                for (unsigned y = 0; y < TILE; y++) {
                    for (unsigned x = 0; x < TILE; x++) {
                        float dot = step == 0 ? 0.0f : total[y][x];
                        #pragma unroll
                        for (unsigned k = 0; k < TILE; k++)
                            dot += a_tile[y][k] * b_tile[x][k];
                        total[y][x] = dot;
                    }
                }
            }

            #pragma loop_coalesce
            for (unsigned y = 0; y < TILE; y++)
                for (unsigned x = 0; x < TILE; x++)
                    c[(top + y) * columns + left + x] = total[y][x];
        }
    }
}
