// As much of AMD's ap_uint as the example uses: whole bytes, and ranges of them.
#pragma once
#include <cstring>

template <int Bits> struct ap_uint {
    unsigned char bytes[Bits / 8];

    struct Range {
        unsigned char *start;
        int size;
        template <int Part> void operator=(const ap_uint<Part> &part) { std::memcpy(start, part.bytes, size); }
        template <int Part> operator ap_uint<Part>() const {
            ap_uint<Part> part;
            std::memcpy(part.bytes, start, size);
            return part;
        }
    };
    Range range(int high, int low) { return {bytes + low / 8, (high + 1 - low) / 8}; }
};
