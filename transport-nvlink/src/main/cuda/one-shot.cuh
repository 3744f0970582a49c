// The protocol for short collectives in which everybody hears from everybody. Each 8 bytes on the way hold 4 of data
// and half of the call's signature, so data needs no fence and no flag of its own.
#pragma once

#include "moves.cuh"

constexpr int ONE_SHOT_MEMBERS = 8;
constexpr int ONE_SHOT_PACKS = 64;

// A pack on the way. It is 0 until it arrives, and the receiver clears it again.
struct alignas(32) FlaggedPack {
    uint64_t words[4];
};

// What one block receives in. Calls take the two halves in turn: a peer can be one call ahead, but never two.
struct OneShotArea {
    FlaggedPack halves[2][ONE_SHOT_MEMBERS][ONE_SHOT_PACKS];
    uint32_t calls;
    // Only the first block's is used.
    uint32_t abortLatch;
};

struct OneShot {
    volatile Status* status;
    Pass pass;
    uint64_t input;
    uint64_t output;
    // How far apart the peers' blocks lie in the input. It is 0 if all get the same.
    int64_t inputStride;
    int16_t size;
    int16_t self;
    int32_t reduces;
    OneShotArea* areas[ONE_SHOT_MEMBERS];
};

__device__ inline void storeTwo(uint64_t* address, uint64_t first, uint64_t second) {
    asm volatile("st.relaxed.sys.v2.u64 [%0], {%1, %2};" : : "l"(address), "l"(first), "l"(second) : "memory");
}

__device__ inline void loadTwo(const uint64_t* address, uint64_t& first, uint64_t& second) {
    asm volatile("ld.relaxed.sys.v2.u64 {%0, %1}, [%2];" : "=l"(first), "=l"(second) : "l"(address) : "memory");
}

// Sends a pack to a peer, and replaces it with the peer's. Returns false if the job has failed.
__device__ inline bool exchangePack(const OneShot& call, int peer, int index, int half, Pack& pack) {
    constexpr uint64_t FLAG = ~uint64_t(0) << 32;
    uint64_t low = (call.pass.signature | 1) << 32;
    uint64_t high = (call.pass.signature >> 32 | 1) << 32;
    uint64_t* theirs = call.areas[peer][blockIdx.x].halves[half][call.self][index].words;
    uint64_t* ours = call.areas[call.self][blockIdx.x].halves[half][peer][index].words;
    storeTwo(theirs, low | pack.x, high | pack.y);
    storeTwo(theirs + 2, low | pack.z, high | pack.w);
    uint64_t x, y, z, w;
    bool arrived = await(call.status, peer, [&] {
        loadTwo(ours, x, y);
        loadTwo(ours + 2, z, w);
        return x != 0 && y != 0 && z != 0 && w != 0;
    });
    storeTwo(ours, 0, 0);
    storeTwo(ours + 2, 0, 0);
    pack = {uint32_t(x), uint32_t(y), uint32_t(z), uint32_t(w)};
    return arrived && (((x & FLAG) == low && (y & FLAG) == high) || reportMismatch(call.status, peer));
}

template <typename Element>
__device__ inline Pack reducePacks(const OneShot& call, const Pack (*packs)[ONE_SHOT_PACKS], int index, Op op) {
    Reduction<Element> reduction{op, 1, call.size, call.size};
    auto result = Values<Element>::decode(packs[0][index]);
    reduction.begin(result);
#pragma unroll 1
    for (int member = 1; member < call.size; member++) {
        reduction.add(result, Values<Element>::decode(packs[member][index]));
    }
    reduction.finish(result);
    return result.encode();
}

// A block has a thread for each member and pack.
extern "C" __global__ void __launch_bounds__(ONE_SHOT_MEMBERS * ONE_SHOT_PACKS, 2)
    oneShot(const __grid_constant__ OneShot call) {
#if __CUDA_ARCH__ >= 900
    // The launch may overlap the stream's previous kernel, so this waits for its end.
    asm volatile("griddepcontrol.wait;" : : : "memory");
#endif
    __shared__ Pack packs[ONE_SHOT_MEMBERS][ONE_SHOT_PACKS];
    int member = threadIdx.x / ONE_SHOT_PACKS;
    int index = threadIdx.x % ONE_SHOT_PACKS;
    int start = blockIdx.x * ONE_SHOT_PACKS * PACK_BYTES;
    int bytes = min(int(call.pass.longestBytes) - start, ONE_SHOT_PACKS * PACK_BYTES);
    int offset = index * PACK_BYTES;
    uint32_t& calls = call.areas[call.self][blockIdx.x].calls;
    uint32_t number = calls;
    bool wasCutShort = call.areas[call.self]->abortLatch != 0;
    uint64_t input = call.input + member * call.inputStride + start;
    Pack pack = offset < bytes ? loadOwn(input + offset, bytes - offset) : Pack{};

    // After a call that was cut short, the input may be undefined, and no peer must get it. Otherwise the host's flag
    // need only be known before the output is written, and a thread that has nothing to send reads it meanwhile.
    if (__syncthreads_or(wasCutShort)) {
        return;
    }
    // The first pack travels even if it is empty, so that the ranks meet.
    bool travels = member != call.self && (offset < bytes || index == 0);
    bool asksHost = member == call.self && index == 0;
    bool goesOn = travels ? exchangePack(call, member, index, number % 2, pack) : !asksHost || mayGoOn(call.status);
    packs[member][index] = pack;
    if (!__syncthreads_and(goesOn)) {
        return;
    }
#if __CUDA_ARCH__ >= 900
    // Only now may the stream's next kernel be launched. It could otherwise fill the GPU while a peer is late.
    asm volatile("griddepcontrol.launch_dependents;");
#endif
    if (threadIdx.x == 0) {
        calls = number + 1;
    }
    if (offset >= bytes || (call.reduces && member > 0)) {
        return;
    }
    if (call.reduces) {
        withElement(call.pass.type, [&](auto element) {
            pack = reducePacks<decltype(element)>(call, packs, index, Op(call.pass.op));
        });
    }
    storeOwn(call.output + member * call.pass.longestBytes + start + offset, bytes - offset, pack);
}
