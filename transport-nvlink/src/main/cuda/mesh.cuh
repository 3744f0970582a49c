// The memory through which the channel kernels of a host talk, and their waits. ChannelLayout.java holds the same
// numbers and layouts. docs/internals/gpu-channels.md says why each access has the ordering that it has.
#pragma once

#include <stdint.h>

constexpr int MOST_MEMBERS = 64;
constexpr int SLOTS = 2;
constexpr int ABORT_FLAGS = 256;
constexpr int LINKS_OFFSET = 1024;

// A rank's page of pinned memory. A place is a rank's position on its host.
struct Status {
    // A word in GPU memory that a kernel sets when it finds that the job has failed, or null. It is quick to read.
    uint32_t* abortLatch;
    // The kernels write these.
    alignas(64) uint32_t cancelled;
    uint32_t mismatchedPlacePlusOne;
    alignas(128) uint32_t stalledMillis[MOST_MEMBERS];
    // The host sets all these once the job has failed. Reads of one line take a microsecond each, one after another.
    struct alignas(128) {
        uint32_t isSet;
    } abortFlags[ABORT_FLAGS];
};

// Both directions of one channel to one peer. It lies in the rank's own inbox, so that every wait reads local memory.
struct alignas(32) Link {
    // The peer writes these: a tag for each slot that it has filled here, and how many of its own it has emptied.
    uint64_t tags[SLOTS];
    uint32_t released;
    // Only this rank uses these. They live here, and not in a kernel's argument, so that a graph can be replayed.
    uint32_t sent;
    uint32_t received;
};

// The flags of one direction between ranks that share a GPU, in pinned memory. Their streams wait for them.
struct alignas(64) LinkFlags {
    uint32_t full[SLOTS];
    uint32_t empty[SLOTS];
    uint32_t senderWaits;
    uint32_t receiverWaits;
    uint32_t sent;
    uint32_t received;
};

// The start of a rank's inbox. Its links and its slots follow.
struct Mesh {
    int32_t size;
    int32_t self;
    int32_t channels;
    int32_t slotBytes;
    int64_t slotsOffset;
    LinkFlags* flags;
    uint32_t finishedBlocks[2];
    uint8_t places[MOST_MEMBERS];
    uint64_t inboxes[MOST_MEMBERS];

    __device__ Link* link(int owner, int peer, int channel) const {
        return reinterpret_cast<Link*>(inboxes[owner] + LINKS_OFFSET) + peer * channels + channel;
    }

    // The slots from a member to itself are those that it shares with everybody. They come last, if at all.
    __device__ uint64_t firstSlot(int receiver, int sender, int channel) const {
        int index = sender > receiver ? sender - receiver - 1 : sender - receiver - 1 + size;
        return inboxes[receiver] + slotsOffset + int64_t(index * channels + channel) * SLOTS * slotBytes;
    }
};

__device__ inline uint32_t loadAcquire(const uint32_t* address) {
    uint32_t value;
    asm volatile("ld.acquire.sys.u32 %0, [%1];" : "=r"(value) : "l"(address) : "memory");
    return value;
}

__device__ inline uint64_t loadAcquire(const uint64_t* address) {
    uint64_t value;
    asm volatile("ld.acquire.sys.u64 %0, [%1];" : "=l"(value) : "l"(address) : "memory");
    return value;
}

// A fence and a relaxed store after it are a release.
__device__ inline void fence() { asm volatile("fence.acq_rel.sys;" : : : "memory"); }

__device__ inline void storeRelaxed(uint64_t* address, uint64_t value) {
    asm volatile("st.relaxed.sys.u64 [%0], %1;" : : "l"(address), "l"(value) : "memory");
}

__device__ inline void storeRelaxed(uint32_t* address, uint32_t value) {
    asm volatile("st.relaxed.sys.u32 [%0], %1;" : : "l"(address), "r"(value) : "memory");
}

__device__ inline uint64_t nanosNow() {
    uint64_t nanos;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(nanos));
    return nanos;
}

// Returns false, and tells the host that a call was cut short, if the job has failed.
__device__ inline bool mayGoOn(volatile Status* status) {
    if (status->abortFlags[blockIdx.x % ABORT_FLAGS].isSet == 0) {
        return true;
    }
    status->cancelled = 1;
    if (uint32_t* latch = status->abortLatch) {
        *latch = 1;
    }
    return false;
}

// Waits for a peer, or returns false once the job has failed. Only a long wait touches host memory.
template <typename Condition>
__device__ inline bool await(volatile Status* status, int place, Condition isReady) {
    constexpr int QUICK_POLLS = 256;
    constexpr uint64_t MILLISECOND = 1000000;
    constexpr uint64_t REPORTED_NANOS = 10 * MILLISECOND;
    uint64_t start = 0;
    uint64_t checked = 0;
#pragma unroll 1
    for (int polls = 0; !isReady(); polls += polls <= QUICK_POLLS) {
        if (polls == QUICK_POLLS) {
            start = checked = nanosNow();
        } else if (polls > QUICK_POLLS) {
            __nanosleep(500);
            uint64_t now = nanosNow();
            if (now - checked > MILLISECOND) {
                checked = now;
                if (!mayGoOn(status)) {
                    return false;
                }
                if (now - start > REPORTED_NANOS) {
                    status->stalledMillis[place] = (now - start) >> 20;
                }
            }
        }
    }
    return true;
}

// Returns false, but only once the host has failed the job. So no program sees its stream go on while all seems well.
__device__ inline bool reportMismatch(volatile Status* status, int place) {
    status->mismatchedPlacePlusOne = place + 1;
    return await(status, place, [] { return false; });
}
