#include "hbm_memcopy.h"

#include <ap_int.h>

// OC-Accel compares this with `hbm_ports`.
#define HBM_AXI_IF_NB 2

typedef ap_uint<1024> HostBeat;
typedef ap_uint<256> HbmBeat;

static const uint32_t HBM_BEATS_PER_BEAT = 4;
// 4 KB, the longest burst that AXI allows.
static const uint32_t BURST_BEATS = 32;

static uint64_t address(const Place &place) { return (uint64_t)place.address_high << 32 | place.address_low; }

static bool is_valid(const Place &place, uint32_t bytes) {
    bool fits_hbm = address(place) <= HBM_PORT_BYTES && bytes <= HBM_PORT_BYTES - address(place);
    bool is_aligned = (place.address_low | bytes) % BEAT_BYTES == 0;
    return is_aligned && (place.memory == HOST || (place.memory <= HBM_PORT_1 && fits_hbm));
}

static void read_hbm(const HbmBeat *hbm, uint64_t first, uint32_t beats, HostBeat burst[BURST_BEATS]) {
    for (uint32_t index = 0; index < beats * HBM_BEATS_PER_BEAT; index++) {
#pragma HLS PIPELINE
        uint32_t low = index % HBM_BEATS_PER_BEAT * 256;
        burst[index / HBM_BEATS_PER_BEAT].range(low + 255, low) = hbm[first * HBM_BEATS_PER_BEAT + index];
    }
}

static void write_hbm(HbmBeat *hbm, uint64_t first, uint32_t beats, HostBeat burst[BURST_BEATS]) {
    for (uint32_t index = 0; index < beats * HBM_BEATS_PER_BEAT; index++) {
#pragma HLS PIPELINE
        uint32_t low = index % HBM_BEATS_PER_BEAT * 256;
        hbm[first * HBM_BEATS_PER_BEAT + index] = burst[index / HBM_BEATS_PER_BEAT].range(low + 255, low);
    }
}

static void copy_host(HostBeat *to, const HostBeat *from, uint32_t beats) {
#pragma HLS INLINE
    for (uint32_t index = 0; index < beats; index++) {
#pragma HLS PIPELINE
        to[index] = from[index];
    }
}

// OC-Accel's wrapper fixes the function's name, the bundles and the register offsets.
void hls_action(HostBeat *host_in, HostBeat *host_out, HbmBeat *hbm_0, HbmBeat *hbm_1, Registers *registers) {
#pragma HLS INTERFACE m_axi port=host_in bundle=host_mem offset=slave max_read_burst_length=32 max_write_burst_length=32
#pragma HLS INTERFACE m_axi port=host_out bundle=host_mem offset=slave max_read_burst_length=32 max_write_burst_length=32
#pragma HLS INTERFACE m_axi port=hbm_0 bundle=card_hbm_p0 offset=off max_read_burst_length=64 max_write_burst_length=64
#pragma HLS INTERFACE m_axi port=hbm_1 bundle=card_hbm_p1 offset=off max_read_burst_length=64 max_write_burst_length=64
#pragma HLS INTERFACE s_axilite port=host_in bundle=ctrl_reg offset=0x030
#pragma HLS INTERFACE s_axilite port=host_out bundle=ctrl_reg offset=0x040
#pragma HLS INTERFACE s_axilite port=registers bundle=ctrl_reg offset=0x100
#pragma HLS INTERFACE s_axilite port=return bundle=ctrl_reg
#ifdef HLS_VITIS_USED
#pragma HLS AGGREGATE variable=registers
#else
#pragma HLS DATA_PACK variable=registers
#endif
    const Place source = registers->source, target = registers->target;
    const uint32_t bytes = registers->bytes;
    if (!is_valid(source, bytes) || !is_valid(target, bytes)) {
        registers->result = FAILURE;
        return;
    }

    HostBeat burst[BURST_BEATS];
    const uint32_t total = bytes / BEAT_BYTES;
    for (uint32_t done = 0; done < total; done += BURST_BEATS) {
        const uint32_t beats = total - done < BURST_BEATS ? total - done : BURST_BEATS;
        const uint64_t from = address(source) / BEAT_BYTES + done, to = address(target) / BEAT_BYTES + done;
        switch (source.memory) {
        case HOST: copy_host(burst, host_in + from, beats); break;
        case HBM_PORT_0: read_hbm(hbm_0, from, beats, burst); break;
        default: read_hbm(hbm_1, from, beats, burst);
        }
        switch (target.memory) {
        case HOST: copy_host(host_out + to, burst, beats); break;
        case HBM_PORT_0: write_hbm(hbm_0, to, beats, burst); break;
        default: write_hbm(hbm_1, to, beats, burst);
        }
    }
    registers->result = SUCCESS;
}
