// Copies and reductions between a rank's buffers and slots. Pass.java lays out Pass and Move in the same way.
#pragma once

#include "mesh.cuh"
#include "reduction.cuh"

constexpr int WARP_THREADS = 32;
constexpr int BLOCK_THREADS = 128;
constexpr int MOST_MOVES = 2 * MOST_MEMBERS;
constexpr int NOBODY = 255;
constexpr int EVERYBODY = 254;

// One call's moves follow it. They are repeated for each tile.
struct Pass {
    uint64_t signature;
    int64_t longestBytes;
    // What the input is multiplied by: a double, or a long for the integer types.
    uint64_t factor;
    uint8_t type;
    uint8_t op;
    bool scales;
    uint8_t moves;
    int32_t ranks;
};

// A step of a schedule on one chunk. It reduces one peer's slot and then the input, or everybody's in rank order.
struct Move {
    // These are 0 where the move does not use them.
    uint64_t input;
    uint64_t output;
    int64_t bytes;
    uint8_t from;
    uint8_t to;
    uint8_t firstInputs;
    // The number of moves, from this one on, that run as one stage.
    uint8_t stageMoves;
    // Set in a last stage that sends nothing, if the first receives nothing. Its credits can wait for the fence that
    // ends the next tile's first stage.
    bool defersCredits;

    // The first tile always travels, so that signatures are compared.
    __device__ bool hasTile(int64_t start) const { return (start == 0) | (start < bytes); }
};

// Where each member's slot lies for the running stage.
struct Slots {
    uint64_t from[MOST_MEMBERS];
    uint64_t to[MOST_MEMBERS];
    // Whether `from` is a slot that a polling kernel reads alone, so that its data is dead afterwards.
    bool isReadOnce[MOST_MEMBERS];
    // Whether what goes to everybody is written only once, to the slot `to[self]`, where they all read it.
    bool sharesSlot;
    int size;
    int self;
};

struct LoadedPass {
    Pass pass;
    Move moves[MOST_MOVES];
};

// What a block works on. Functions find it here by name, which leaves their registers to the data.
__shared__ LoadedPass loaded;
__shared__ Slots slots;

// The part of a chunk that lies in a tile, and the threads that share it.
struct Piece {
    int64_t start;
    int bytes;
    int thread;
    int threads;
};

// Users' inputs and outputs are marked for early eviction, so that full slots stay in the cache.
__device__ inline Pack loadOwn(uint64_t address, int bytes) {
    bool whole = bytes >= PACK_BYTES && address % PACK_BYTES == 0;
    return whole ? __ldcs(inGlobalMemory<Pack>(address)) : loadPieces(address, min(bytes, PACK_BYTES));
}

__device__ inline void storeOwn(uint64_t address, int bytes, Pack pack) {
    if (bytes >= PACK_BYTES && address % PACK_BYTES == 0) {
        __stcs(inGlobalMemory<Pack>(address), pack);
    } else {
        storePieces(address, min(bytes, PACK_BYTES), pack);
    }
}

// Slots are aligned and padded, so they take whole packs.
__device__ inline Pack& inSlot(uint64_t slot, int offset) { return *inGlobalMemory<Pack>(slot + offset); }

template <typename Function>
__device__ inline void forEachSlotOut(const Move& move, Function function) {
    bool toEach = move.to == EVERYBODY && !slots.sharesSlot;
    int peer = toEach ? 0 : move.to == EVERYBODY ? slots.self : move.to;
    int end = toEach ? slots.size : move.to == NOBODY ? 0 : peer + 1;
#pragma unroll 1
    for (; peer < end; peer++) {
        if (!toEach || peer != slots.self) {
            function(slots.to[peer]);
        }
    }
}

__device__ inline void storeToSinks(const Move& move, Piece piece, int offset, Pack pack) {
    forEachSlotOut(move, [&](uint64_t slot) { inSlot(slot, offset) = pack; });
    if (move.output != 0) {
        storeOwn(move.output + piece.start + offset, piece.bytes - offset, pack);
    }
}

// A segment is what a warp moves at once. Its threads start all their loads before they wait for any.
constexpr int WARP_BYTES = WARP_THREADS * PACK_BYTES;
constexpr int COPIED_PACKS = 16;
constexpr int COPIED_BYTES = COPIED_PACKS * WARP_BYTES;
constexpr int LINE_BYTES = 128;

__device__ inline int warpLane() { return threadIdx.x % WARP_THREADS; }

// Drops from the cache a line that its warp has read. Its dead data would otherwise be written back to memory.
__device__ inline void discardLine(int peer, int offset) {
#if __CUDA_ARCH__ >= 900
    uint64_t line = slots.from[peer] + offset;
    if (slots.isReadOnce[peer]) {
        asm volatile("discard.global.L2 [%0], 128;" : : "l"(line) : "memory");
    }
#endif
}

// Stores the first `count` of a thread's packs of a segment. It finds each sink only once.
template <int PACKS>
__device__ inline void storeSegment(const Move& move, Piece piece, int first, const Pack (&packs)[PACKS], int count) {
    auto forEachPack = [&](auto store) {
#pragma unroll
        for (int i = 0; i < PACKS; i++) {
            if (i < count) {
                store(i * WARP_BYTES, packs[i]);
            }
        }
    };
    forEachSlotOut(move, [&](uint64_t slot) {
        forEachPack([&](int at, Pack pack) { inSlot(slot + first, at) = pack; });
    });
    uint64_t output = move.output + piece.start + first;
    if (move.output != 0 && output % PACK_BYTES == 0) {
        forEachPack([&](int at, Pack pack) { __stcs(inGlobalMemory<Pack>(output + at), pack); });
    } else if (move.output != 0) {
        forEachPack([&](int at, Pack pack) { storePieces(output + at, PACK_BYTES, pack); });
    }
}

__device__ inline void copySegment(const Move& move, Piece piece, int segment) {
    int first = segment * COPIED_BYTES + warpLane() * PACK_BYTES;
    int wholePacks = (piece.bytes - first + WARP_BYTES - PACK_BYTES) / WARP_BYTES;
    uint64_t source = move.from == NOBODY ? move.input + piece.start : slots.from[move.from];
    Pack packs[COPIED_PACKS] = {};
    if (source % PACK_BYTES == 0) {
#pragma unroll
        for (int i = 0; i < COPIED_PACKS; i++) {
            if (i < wholePacks) {
                packs[i] = __ldcs(inGlobalMemory<Pack>(source + first + i * WARP_BYTES));
            }
        }
    } else {
#pragma unroll
        for (int i = 0; i < COPIED_PACKS; i++) {
            if (i < wholePacks) {
                packs[i] = loadPieces(source + first + i * WARP_BYTES, PACK_BYTES);
            }
        }
    }
    storeSegment(move, piece, first, packs, wholePacks);
    int last = first + wholePacks * WARP_BYTES;
    if (wholePacks < COPIED_PACKS && last < piece.bytes) {
        storeToSinks(move, piece, last, loadPieces(source + last, piece.bytes - last));
    }
    if (move.from != NOBODY) {
        __syncwarp();
#pragma unroll
        for (int line = 0; line < COPIED_BYTES / LINE_BYTES; line += WARP_THREADS) {
            int offset = segment * COPIED_BYTES + (line + warpLane()) * LINE_BYTES;
            if (offset < piece.bytes) {
                discardLine(move.from, offset);
            }
        }
    }
}

// Each product is rounded to the element type, as on the host.
template <typename Element>
__device__ inline Pack scaled(Pack pack, uint64_t factor) {
    using Value = typename Element::Value;
    auto values = Values<Element>::decode(pack);
    if constexpr (std::is_integral_v<Value>) {
        using Bits = std::make_unsigned_t<Value>;
        values.map([&](Bits value) { return value * Bits(factor); });
    } else {
        Value rounded = __longlong_as_double(factor);
        values.map([&](Value value) { return value * rounded; });
    }
    return values.encode();
}

// The members whose slots a move reduces, in order. Its own input stands at the index `own`, if it has one.
struct Sources {
    int count;
    int firstPeer;
    int own;

    __device__ explicit Sources(const Move& move) {
        bool fromAll = move.from == EVERYBODY;
        count = fromAll ? slots.size : move.from == NOBODY ? 1 : 2;
        firstPeer = fromAll ? 0 : move.from;
        own = move.input == 0 ? -1 : fromAll ? slots.self : count - 1;
    }

    template <typename Element>
    __device__ Reduction<Element> reduction(const Move& move, Op op) const {
        return {op, move.firstInputs, move.firstInputs + count - 1, loaded.pass.ranks};
    }
};

// Sums, or averages, as much of a piece as gives every thread several packs at once, and returns how much that is. Only
// that keeps enough loads in flight for few sources. It loads `PACKS` from each of `SOURCES` at a time.
template <typename Element, int SOURCES, int PACKS>
__device__ inline int sumBulk(const Move& move, Piece piece, Sources sources, Reduction<Element> reduction) {
    constexpr int SEGMENT_BYTES = PACKS * WARP_BYTES;
    constexpr int SEGMENT_LINES = SEGMENT_BYTES / LINE_BYTES;
    static_assert(SOURCES * SEGMENT_LINES % WARP_THREADS == 0);
    int roundBytes = piece.threads * PACK_BYTES * PACKS;
    uint64_t input = move.input + piece.start;
    bool pays = 2 * piece.bytes >= roundBytes && input % PACK_BYTES == 0;
    int bytes = !pays ? 0 : piece.bytes / SEGMENT_BYTES * SEGMENT_BYTES;
#pragma unroll 1
    for (int start = piece.thread / WARP_THREADS * SEGMENT_BYTES; start < bytes; start += roundBytes) {
        int first = start + warpLane() * PACK_BYTES;
        Values<Element> results[PACKS] = {};
#pragma unroll 1
        for (int base = 0; base < sources.count; base += SOURCES) {
            // The last source is loaded again in place of missing ones, which is quicker than a branch for each.
            Pack packs[SOURCES][PACKS];
#pragma unroll
            for (int ahead = 0; ahead < SOURCES; ahead++) {
                int source = min(base + ahead, sources.count - 1);
                uint64_t slot = slots.from[(sources.firstPeer + source) % MOST_MEMBERS];
                uint64_t from = (source == sources.own ? input : slot) + first;
#pragma unroll
                for (int i = 0; i < PACKS; i++) {
                    packs[ahead][i] = __ldcs(inGlobalMemory<Pack>(from + i * WARP_BYTES));
                }
            }
#pragma unroll
            for (int ahead = 0; ahead < SOURCES; ahead++) {
#pragma unroll
                for (int i = 0; i < PACKS; i++) {
                    auto operands = Values<Element>::decode(packs[ahead][i]);
                    if (ahead == 0 && base == 0) {
                        reduction.begin(results[i] = operands);
                    } else if (base + ahead < sources.count) {
                        reduction.add(results[i], operands);
                    }
                }
            }
            __syncwarp();
#pragma unroll
            for (int line = 0; line < SOURCES * SEGMENT_LINES; line += WARP_THREADS) {
                int source = base + (line + warpLane()) / SEGMENT_LINES;
                if (source < sources.count && source != sources.own) {
                    discardLine(sources.firstPeer + source, start + (line + warpLane()) % SEGMENT_LINES * LINE_BYTES);
                }
            }
        }
        Pack sums[PACKS];
#pragma unroll
        for (int i = 0; i < PACKS; i++) {
            reduction.finish(results[i]);
            sums[i] = results[i].encode();
        }
        storeSegment(move, piece, first, sums, PACKS);
    }
    return bytes;
}

// A thread reads its pack of every source before it writes any, so the output may be the input.
template <typename Element, bool ONLY_SUMS = false>
__device__ __forceinline__ void reducePiece(int index, Piece piece) {
    constexpr int SOURCES_IN_FLIGHT = 4;
    const Pass& pass = loaded.pass;
    const Move& move = loaded.moves[index];
    int offset = piece.thread * PACK_BYTES;
    Sources all(move);
    auto reduction = all.reduction<Element>(move, !ONLY_SUMS || pass.op == AVG ? Op(pass.op) : SUM);
    if constexpr (ONLY_SUMS) {
        // Narrow types are summed as wider values, which leaves fewer registers for loads.
        constexpr int MANY = sizeof(typename Element::Stored) < sizeof(typename Element::Value) ? 4 : 8;
        offset += all.count == 2 ? sumBulk<Element, 2, 4>(move, piece, all, reduction)
                                 : sumBulk<Element, MANY, 2>(move, piece, all, reduction);
    }
    int sources = all.count;
    int own = all.own;
    bool scales = !ONLY_SUMS && pass.scales;
#pragma unroll 1
    for (; offset < piece.bytes; offset += piece.threads * PACK_BYTES) {
        Pack input = own < 0 ? Pack{} : loadOwn(move.input + piece.start + offset, piece.bytes - offset);
        Pack packs[SOURCES_IN_FLIGHT];
        Values<Element> result;
#pragma unroll 1
        for (int source = 0; source < sources; source++) {
            if (source % SOURCES_IN_FLIGHT == 0) {
#pragma unroll
                for (int i = 0; i < SOURCES_IN_FLIGHT; i++) {
                    if (source + i < sources && source + i != own) {
                        packs[i] = inSlot(slots.from[all.firstPeer + source + i], offset);
                    }
                }
            }
            Pack current = source != own ? packs[0] : scales ? scaled<Element>(input, pass.factor) : input;
#pragma unroll
            for (int i = 1; i < SOURCES_IN_FLIGHT; i++) {
                packs[i - 1] = packs[i];
            }
            auto operands = Values<Element>::decode(current);
            if (source == 0) {
                result = operands;
                reduction.begin(result);
            } else {
                reduction.add(result, operands);
            }
        }
        reduction.finish(result);
        storeToSinks(move, piece, offset, result.encode());
    }
}

// All types are in one module, since loading another would wait for kernels that are waiting for other ranks.
template <typename Function>
__device__ inline void withElement(int type, Function function) {
    switch (type) {
        case 0: return function(int8{});
        case 1: return function(uint8{});
        case 2: return function(int32{});
        case 3: return function(uint32{});
        case 4: return function(int64{});
        case 5: return function(uint64{});
        case 6: return function(float16{});
        case 7: return function(bfloat16{});
        case 8: return function(float32{});
        case 9: return function(float64{});
        case 10: return function(float8_e4m3{});
        case 11: return function(float8_e5m2{});
    }
}

// A kernel's `Summed` is this, or else the one type that it can sum and average. Other cases would take its registers.
struct AnyReduction {};

__device__ inline Piece pieceOf(Piece tile, int64_t chunkBytes) {
    tile.bytes = max(int64_t(0), min(int64_t(tile.bytes), chunkBytes - tile.start));
    return tile;
}

// Moves one tile of a stage, whose moves all reduce or all copy. The segments of its copies are dealt to the warps, so
// that short ones overlap. The first warp gets the fewest, since it also tends the links.
template <typename Summed>
__device__ inline void moveStage(int stage, Piece tile) {
    int moves = loaded.moves[stage].stageMoves;
    if (loaded.moves[stage].input != 0 && (loaded.moves[stage].from != NOBODY || loaded.pass.scales)) {
#pragma unroll 1
        for (int index = stage; index < stage + moves; index++) {
            Piece piece = pieceOf(tile, loaded.moves[index].bytes);
            if constexpr (std::is_same_v<Summed, AnyReduction>) {
                withElement(loaded.pass.type, [&](auto element) { reducePiece<decltype(element)>(index, piece); });
            } else {
                reducePiece<Summed, true>(index, piece);
            }
        }
        return;
    }
    int warps = tile.threads / WARP_THREADS;
    unsigned segments = (pieceOf(tile, loaded.pass.longestBytes).bytes + COPIED_BYTES - 1) / COPIED_BYTES;
    // A long piece is dealt to all warps in turn. With short ones, that would give some warps only the short ends.
    bool isLong = segments >= BLOCK_THREADS / WARP_THREADS;
#pragma unroll 1
    for (unsigned turn = warps - 1 - tile.thread / WARP_THREADS; turn < segments * moves; turn += warps) {
        const Move& move = loaded.moves[stage + (isLong ? turn / segments : turn % moves)];
        Piece piece = pieceOf(tile, move.bytes);
        int segment = isLong ? turn % segments : turn / moves;
        if (segment * COPIED_BYTES < piece.bytes) {
            copySegment(move, piece, segment);
        }
    }
}
