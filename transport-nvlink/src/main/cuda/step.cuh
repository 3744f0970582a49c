// What a launch is asked to do, and how its threads share and move the bytes.
#pragma once

#include <stdint.h>

// KernelLaunch.java holds the same numbers, and lays out Step in the same way.
constexpr int MAX_SOURCES = 64;
constexpr int BLOCK_THREADS = 256;
constexpr int PACK_BYTES = 16;
constexpr int LINE_BYTES = 128;

enum Op { SUM, PROD, MIN, MAX, AVG, AND, OR, XOR };

struct Step {
    int64_t bytes;
    uint64_t abortFlag;
    int64_t op;
    int64_t firstInputs;
    int64_t ranks;
    int64_t sourceCount;
    int64_t sinkCount;
    uint64_t sources[MAX_SOURCES];
    uint64_t sinks[MAX_SOURCES];
};

// The widest access that a thread can make.
using Pack = uint4;

// The bytes that one thread handles, at the same offset in every buffer. Only a buffer's ends are less than a pack.
struct Share {
    int64_t offset;
    int bytes;
};

// Cuts the buffers along the cache lines of the first sink, unless that would split elements. Buffers that are equally
// misaligned, as slices of larger ones are, then move in whole packs.
__device__ inline Share shareOfThread(const Step& step, int elementBytes) {
    int skew = step.sinks[0] % elementBytes == 0 ? step.sinks[0] % LINE_BYTES : 0;
    int64_t start = (int64_t(blockIdx.x) * BLOCK_THREADS + threadIdx.x) * PACK_BYTES - skew;
    int64_t offset = max(start, int64_t(0));
    return {offset, int(min(start + PACK_BYTES, step.bytes) - offset)};
}

template <typename T>
__device__ inline T* inGlobalMemory(uint64_t address) {
    return static_cast<T*>(__cvta_global_to_generic(address));
}

// The abort flag lies in host memory. Only the cache makes it cheap enough for every thread to read.
__device__ inline bool isAborted(const Step& step) {
    uint32_t abortFlag = 0;
    if (step.abortFlag != 0) {
        asm volatile("ld.global.nc.u32 %0, [%1];" : "=r"(abortFlag) : "l"(step.abortFlag));
    }
    return abortFlag != 0;
}

__device__ __noinline__ Pack loadPieces(uint64_t address, int bytes) {
    if (bytes == PACK_BYTES && address % sizeof(uint32_t) == 0) {
        const uint32_t* words = inGlobalMemory<uint32_t>(address);
        return {words[0], words[1], words[2], words[3]};
    }
    uint32_t words[4] = {};
#pragma unroll
    for (int i = 0; i < PACK_BYTES; i++) {
        if (i < bytes) {
            words[i / 4] |= uint32_t(inGlobalMemory<uint8_t>(address)[i]) << i % 4 * 8;
        }
    }
    return {words[0], words[1], words[2], words[3]};
}

__device__ __noinline__ void storePieces(uint64_t address, int bytes, Pack pack) {
    if (bytes == PACK_BYTES && address % sizeof(uint32_t) == 0) {
        uint32_t* words = inGlobalMemory<uint32_t>(address);
        words[0] = pack.x, words[1] = pack.y, words[2] = pack.z, words[3] = pack.w;
        return;
    }
#pragma unroll 1
    for (int i = 0; i < bytes; i++) {
        inGlobalMemory<uint8_t>(address)[i] = uint8_t(pack.x);
        pack = {__funnelshift_r(pack.x, pack.y, 8), __funnelshift_r(pack.y, pack.z, 8),
                __funnelshift_r(pack.z, pack.w, 8), pack.w >> 8};
    }
}

__device__ inline Pack load(uint64_t buffer, Share share) {
    uint64_t address = buffer + share.offset;
    bool whole = share.bytes == PACK_BYTES && address % PACK_BYTES == 0;
    return whole ? *inGlobalMemory<Pack>(address) : loadPieces(address, share.bytes);
}

__device__ inline void storeToSinks(const Step& step, Share share, Pack pack) {
#pragma unroll 1
    for (int sink = 0; sink < int(step.sinkCount); sink++) {
        uint64_t address = step.sinks[sink] + share.offset;
        if (share.bytes == PACK_BYTES && address % PACK_BYTES == 0) {
            *inGlobalMemory<Pack>(address) = pack;
        } else {
            storePieces(address, share.bytes, pack);
        }
    }
}
