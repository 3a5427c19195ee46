// What the action and a host program share.
#pragma once
#include <stdint.h>

// OC-Accel reads these two lines, and oc_maint shows them. IBM leaves types below 0x10000 free.
#define ACTION_TYPE 0x0000B175
#define RELEASE_LEVEL 0x00000001

enum Memory { HOST = 0, HBM_PORT_0 = 1, HBM_PORT_1 = 2 };
enum Result { SUCCESS = 0x0102, FAILURE = 0x0104 };

// Addresses and sizes are multiples of one beat of the host bus.
static const uint32_t BEAT_BYTES = 128;
static const uint32_t HBM_PORT_BYTES = 256u << 20;

struct Place {
    uint32_t address_low, address_high, memory;
};

// The registers from 0x100. OC-Accel's library fills the first 16 bytes, and the job may have 108.
// Only 32-bit words are used, so that neither HLS tool pads it.
struct Registers {
    uint32_t header, result, reserved[2];
    struct Place source, target;
    uint32_t bytes;
    uint32_t unused[20];
};
