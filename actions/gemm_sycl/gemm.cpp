// The kernel of gemm_opencl in SYCL, with a host program that runs it once and checks the result.

#if __has_include(<sycl/sycl.hpp>)
#include <sycl/sycl.hpp>
#else
#include <CL/sycl.hpp>
#endif
#include <sycl/ext/intel/fpga_extensions.hpp>

#include <cstdio>
#include <vector>

#ifndef TILE
#define TILE 32
#endif

class Gemm;

// c = a * b, for row-major square matrices whose size is a multiple of TILE.
static void multiply(sycl::queue &queue, const std::vector<float> &a_host, const std::vector<float> &b_host,
                     std::vector<float> &c_host, unsigned size)
{
    sycl::buffer<float> a_buffer(a_host.data(), a_host.size());
    sycl::buffer<float> b_buffer(b_host.data(), b_host.size());
    sycl::buffer<float> c_buffer(c_host.data(), c_host.size());

    queue.submit([&](sycl::handler &handler) {
        sycl::accessor a(a_buffer, handler, sycl::read_only);
        sycl::accessor b(b_buffer, handler, sycl::read_only);
        sycl::accessor c(c_buffer, handler, sycl::write_only, sycl::no_init);

        handler.single_task<Gemm>([=]() [[intel::kernel_args_restrict]] {
            for (unsigned top = 0; top < size; top += TILE) {
                for (unsigned left = 0; left < size; left += TILE) {
                    float total[TILE][TILE];

                    for (unsigned step = 0; step < size; step += TILE) {
                        float a_tile[TILE][TILE], b_transposed[TILE][TILE];
                        for (unsigned cell = 0; cell < TILE * TILE; cell++) {
                            const unsigned y = cell / TILE, x = cell % TILE;
                            a_tile[y][x] = a[(top + y) * size + step + x];
                            b_transposed[x][y] = b[(step + y) * size + left + x];
                        }
                        for (unsigned cell = 0; cell < TILE * TILE; cell++) {
                            const unsigned y = cell / TILE, x = cell % TILE;
                            float dot = step == 0 ? 0.0f : total[y][x];
                            #pragma unroll
                            for (unsigned k = 0; k < TILE; k++)
                                dot += a_tile[y][k] * b_transposed[x][k];
                            total[y][x] = dot;
                        }
                    }

                    for (unsigned cell = 0; cell < TILE * TILE; cell++)
                        c[(top + cell / TILE) * size + left + cell % TILE] = total[cell / TILE][cell % TILE];
                }
            }
        });
    });
}

int main()
{
    // Small whole numbers keep every sum exact, whatever the order of the additions.
    constexpr unsigned size = 4 * TILE;
    std::vector<float> a(size * size), b(size * size), c(size * size);
    for (unsigned i = 0; i < size * size; i++) {
        a[i] = float(i % 7);
        b[i] = float(i % 5);
    }

#if __INTEL_LLVM_COMPILER >= 20230000
    sycl::queue queue(sycl::ext::intel::fpga_selector_v);
#else
    sycl::queue queue(sycl::ext::intel::fpga_selector{});
#endif
    multiply(queue, a, b, c, size);

    unsigned wrong = 0;
    for (unsigned cell = 0; cell < size * size; cell++) {
        float expected = 0.0f;
        for (unsigned k = 0; k < size; k++)
            expected += a[cell / size * size + k] * b[k * size + cell % size];
        wrong += c[cell] != expected;
    }
    std::printf("%u of %u results are wrong\n", wrong, size * size);
    return wrong != 0;
}
