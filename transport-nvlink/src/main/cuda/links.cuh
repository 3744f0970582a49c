// How a block waits for the slots of its links, and passes them on.
#pragma once

#include "moves.cuh"

// One direction of a link. A block's threads each tend one, in pairs, so that one warp's fence serves 16 peers.
struct LinkEnd {
    Link* ours;
    Link* theirs;
    uint64_t firstSlot;
    uint64_t peersSharedSlot;
    uint32_t position;
    // The index of the running stage's move that uses it, or -1.
    int8_t user;
    uint8_t place;
    bool isUsed;
    bool isUnpublished;
};

static_assert(BLOCK_THREADS == 2 * MOST_MEMBERS);
__shared__ LinkEnd linkEnds[BLOCK_THREADS];

__device__ inline int ownPeer() { return threadIdx.x / 2; }

__device__ inline bool sends() { return threadIdx.x % 2; }

// The end that sends to the rank itself counts the slots that it has shared with everybody.
__device__ inline bool tendsLink(int size) { return ownPeer() < size; }

__device__ inline uint32_t& storedPosition(const LinkEnd& end) { return sends() ? end.ours->sent : end.ours->received; }

__device__ inline void loadLinks(const Mesh& mesh, int channel, bool sharesSlot) {
    if (threadIdx.x == 0) {
        slots.size = mesh.size;
        slots.self = mesh.self;
        slots.sharesSlot = sharesSlot;
    }
    if (tendsLink(mesh.size)) {
        int peer = ownPeer();
        LinkEnd& end = linkEnds[threadIdx.x];
        end.ours = mesh.link(mesh.self, peer, channel);
        end.theirs = mesh.link(peer, mesh.self, channel);
        end.firstSlot = sends() ? mesh.firstSlot(peer, mesh.self, channel) : mesh.firstSlot(mesh.self, peer, channel);
        end.peersSharedSlot = mesh.firstSlot(peer, peer, channel);
        end.position = storedPosition(end);
        end.place = mesh.places[peer];
        end.isUsed = false;
        end.isUnpublished = false;
        slots.isReadOnce[peer] = false;
    }
}

// Returns the index of the stage's move that uses this thread's link, or -1.
__device__ inline int findUser(int stage, int64_t tileStart) {
    int user = -1;
    if (tendsLink(slots.size) && (ownPeer() != slots.self || (sends() && slots.sharesSlot))) {
#pragma unroll 4
        for (int index = stage; index < stage + loaded.moves[stage].stageMoves; index++) {
            const Move& move = loaded.moves[index];
            int other = sends() ? move.to : move.from;
            user = ((other == ownPeer()) | (other == EVERYBODY)) & move.hasTile(tileStart) ? index : user;
        }
    }
    return user;
}

__device__ inline void pointAtSlot(int slot, int slotBytes) {
    (sends() ? slots.to : slots.from)[ownPeer()] = linkEnds[threadIdx.x].firstSlot + int64_t(slot) * slotBytes;
}

// A tag's low bits count the link's slots, and say where the data is. The rest must match the receiver's own: it covers
// the call and, since only the two ends of a link know some lengths, the chunk's length.
constexpr uint64_t NUMBER_BITS = 0x3f;
constexpr uint64_t IS_SHARED = 0x40;
constexpr uint64_t IN_SECOND_SHARED_SLOT = 0x80;

__device__ inline uint64_t tagOf(int user) {
    return (loaded.pass.signature + loaded.moves[user].bytes) * 0x9E3779B97F4A7C15 >> 8 << 8;
}

// A shared slot is free once each link has a free slot, since it was last used at least two slots ago on all of them.
__device__ inline bool awaitSlot(volatile Status* status, int user, int slotBytes) {
    const LinkEnd& end = linkEnds[threadIdx.x];
    uint32_t position = end.position;
    Link* link = end.ours;
    pointAtSlot(position % SLOTS, slotBytes);
    if (sends()) {
        return ownPeer() == slots.self ||
               await(status, end.place, [&] { return position - loadAcquire(&link->released) < SLOTS; });
    }
    uint64_t tag;
    bool arrived = await(status, end.place, [&] {
        tag = loadAcquire(&link->tags[position % SLOTS]);
        return ((tag - position - 1) & NUMBER_BITS) == 0;
    });
    slots.isReadOnce[ownPeer()] = !(tag & IS_SHARED);
    if (tag & IS_SHARED) {
        slots.from[ownPeer()] = end.peersSharedSlot + (tag & IN_SECOND_SHARED_SLOT ? slotBytes : 0);
    }
    return arrived && (tag >> 8 == tagOf(user) >> 8 || reportMismatch(status, end.place));
}

// Returns the bits of a tag that say where a move has put its data.
__device__ inline uint64_t whereabouts(int user) {
    bool inSecond = slots.to[slots.self] != linkEnds[2 * slots.self + 1].firstSlot;
    return loaded.moves[user].to != EVERYBODY ? 0 : IS_SHARED | (inSecond ? IN_SECOND_SHARED_SLOT : 0);
}

// Tells the peer of the slots that have been filled or emptied. Only a sender needs the arguments.
__device__ inline void publishPosition(int user, uint64_t where) {
    const LinkEnd& end = linkEnds[threadIdx.x];
    fence();
    if (sends()) {
        storeRelaxed(&end.theirs->tags[(end.position - 1) % SLOTS], tagOf(user) | where | (end.position & NUMBER_BITS));
    } else {
        storeRelaxed(&end.theirs->released, end.position);
    }
}
