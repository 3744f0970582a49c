// The kernels of GPU channels. They run the program that their argument holds, which PollingLaunch.java and
// PhasedLane.java lay out. A rank's buffers are touched only by its own kernels, and peers reach only its inbox.
#include "one-shot.cuh"

constexpr int BLOCK_THREADS = 128;
constexpr int BLOCKS_PER_MULTIPROCESSOR = 4;
constexpr int ARGUMENT_WORDS = 124;
constexpr int STORED_WORDS = 500;
constexpr int PASS_WORDS = sizeof(Pass) / sizeof(uint64_t);
constexpr int MOVE_WORDS = sizeof(Move) / sizeof(uint64_t);

struct Program {
    volatile Status* status;
    // Where the words are if they do not fit here, or else null.
    const uint64_t* stored;
    uint64_t words[ARGUMENT_WORDS];

    __device__ const uint64_t* start() const { return stored != nullptr ? stored : words; }
};

// Copies a pass to shared memory, and returns its length in words.
__device__ inline int loadPass(const uint64_t* words) {
    int length = PASS_WORDS + reinterpret_cast<const Pass*>(words)->moves * MOVE_WORDS;
    for (int word = threadIdx.x; word < length; word += BLOCK_THREADS) {
        reinterpret_cast<uint64_t*>(&loaded)[word] = words[word];
    }
    return length;
}

// One direction of a link. A block's threads each tend one, in pairs, so that one warp's fence serves 16 peers.
struct LinkEnd {
    Link* ours;
    Link* theirs;
    uint64_t firstSlot;
    uint64_t peersSharedSlot;
    uint32_t position;
    uint8_t place;
    bool isUsed;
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
        slots.isReadOnce[peer] = false;
    }
}

// Returns the index of the stage's move that uses this thread's link, or -1.
__device__ inline int findUser(int stage, int64_t tileStart) {
    if (tendsLink(slots.size) && (ownPeer() != slots.self || (sends() && slots.sharesSlot))) {
#pragma unroll 1
        for (int index = stage; index < stage + loaded.moves[stage].stageMoves; index++) {
            const Move& move = loaded.moves[index];
            int other = sends() ? move.to : move.from;
            if ((other == ownPeer() || other == EVERYBODY) && move.hasTile(tileStart)) {
                return index;
            }
        }
    }
    return -1;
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

// Runs the loaded pass on one channel's tiles. Returns false if the job has failed.
template <typename Summed>
__device__ inline bool runPass(volatile Status* status, int channel, int channels, int slotBytes) {
    uint8_t stagesRun = 0;
    bool isUnpublished = false;
    int64_t stride = int64_t(channels) * slotBytes;
    int64_t start = int64_t(channel) * slotBytes;
    for (; start == 0 || start < loaded.pass.longestBytes; start += stride) {
        for (int stage = 0; stage < loaded.pass.moves; stage += loaded.moves[stage].stageMoves) {
            int user = findUser(stage, start);
            // A kernel that never has to wait must learn of a failure too.
            bool alive = ++stagesRun != 0 || threadIdx.x != BLOCK_THREADS - 1 || mayGoOn(status);
            if (!__syncthreads_and(alive && (user < 0 || awaitSlot(status, user, slotBytes)))) {
                return false;
            }
            moveStage<Summed>(stage, Piece{start, slotBytes, int(threadIdx.x), BLOCK_THREADS});
            uint64_t where = user >= 0 && sends() ? whereabouts(user) : 0;
            bool defers = loaded.moves[stage].defersCredits && start + stride < loaded.pass.longestBytes;
            __syncthreads();
            if (user >= 0) {
                linkEnds[threadIdx.x].position++;
                linkEnds[threadIdx.x].isUsed = true;
                isUnpublished = ownPeer() != slots.self;
            }
            if (isUnpublished && !defers) {
                publishPosition(user, where);
                isUnpublished = false;
            }
        }
    }
    return true;
}

// Blocks that run the same passes, each on a channel of its own.
struct Lane {
    uint16_t firstChannel;
    uint16_t firstBlock;
    uint32_t firstWord;
};

// Runs whole calls, on a GPU that the rank has to itself. The program is the lanes, one more that marks their end, and
// for each lane its mesh and its passes. The tiles of a pass are dealt to the mesh's channels in turn.
template <typename Summed>
__device__ inline void runLanes(const Program& program) {
    bool alive = threadIdx.x != BLOCK_THREADS - 1 || mayGoOn(program.status);
    const Lane* lane = reinterpret_cast<const Lane*>(program.start());
    while (lane[1].firstBlock <= blockIdx.x) {
        lane++;
    }
    const Mesh* mesh = reinterpret_cast<const Mesh*>(program.start()[lane->firstWord]);
    int channel = lane->firstChannel + blockIdx.x - lane->firstBlock;
    loadLinks(*mesh, channel, true);
    for (uint32_t word = lane->firstWord + 1, end = lane[1].firstWord; word < end;) {
        word += loadPass(program.start() + word);
        if (!__syncthreads_and(alive) ||
            !runPass<Summed>(program.status, channel, mesh->channels, mesh->slotBytes)) {
            return;
        }
        __syncthreads();
    }
    // Another block may run the opposite direction of the same link.
    if (tendsLink(mesh->size) && linkEnds[threadIdx.x].isUsed) {
        storedPosition(linkEnds[threadIdx.x]) = linkEnds[threadIdx.x].position;
    }
}

struct Phase {
    Mesh* mesh;
    int64_t tileStart;
    // For receiving and for sending, a bit for each member that says which of the two slots to use.
    uint64_t slotBits[2];
};

__device__ inline void passPhaseSlotOn(const Mesh& mesh, int user, int slot) {
    const LinkEnd& end = linkEnds[threadIdx.x];
    LinkFlags& flags = mesh.flags[sends() ? mesh.self * mesh.size + ownPeer() : ownPeer() * mesh.size + mesh.self];
    (sends() ? flags.empty : flags.full)[slot] = 0;
    (sends() ? flags.senderWaits : flags.receiverWaits) = 0;
    (sends() ? flags.sent : flags.received) = storedPosition(end) = end.position + 1;
    if (sends()) {
        end.theirs->tags[slot] = tagOf(user);
    }
    fence();
    storeRelaxed(&(sends() ? flags.full : flags.empty)[slot], 1);
}

// Runs one tile of one stage with the whole grid, on a GPU that ranks share. The stream has waited for its slots.
template <typename Summed>
__device__ inline void runPhase(const Program& program) {
    bool alive = threadIdx.x != BLOCK_THREADS - 1 || mayGoOn(program.status);
    const Phase& phase = *reinterpret_cast<const Phase*>(program.start());
    Mesh& mesh = *phase.mesh;
    loadPass(reinterpret_cast<const uint64_t*>(&phase + 1));
    loadLinks(mesh, 0, false);
    if (!__syncthreads_and(alive)) {
        return;
    }
    int user = findUser(0, phase.tileStart);
    int slot = phase.slotBits[sends()] >> ownPeer() & 1;
    if (user >= 0) {
        const LinkEnd& end = linkEnds[threadIdx.x];
        pointAtSlot(slot, mesh.slotBytes);
        alive = sends() || loadAcquire(&end.ours->tags[slot]) == tagOf(user) ||
                reportMismatch(program.status, end.place);
    }
    if (!__syncthreads_and(alive)) {
        return;
    }
    int thread = blockIdx.x * BLOCK_THREADS + threadIdx.x;
    Piece tile{phase.tileStart, mesh.slotBytes, thread, int(gridDim.x) * BLOCK_THREADS};
    moveStage<Summed>(0, tile);
    __syncthreads();
    bool isLast = false;
    if (threadIdx.x == 0) {
        // A pair's sends and its receives run at the same time, so each has a counter. It wraps round to 0.
        __threadfence();
        isLast = atomicInc(&mesh.finishedBlocks[loaded.moves[0].to == NOBODY], gridDim.x - 1) == gridDim.x - 1;
        __threadfence();
    }
    if (__syncthreads_or(isLast) && user >= 0) {
        passPhaseSlotOn(mesh, user, slot);
    }
}

#define KERNEL(name) \
    extern "C" __global__ void __launch_bounds__(BLOCK_THREADS, BLOCKS_PER_MULTIPROCESSOR) \
        name(const __grid_constant__ Program program)

KERNEL(lanesOfFloat16) { runLanes<float16>(program); }
KERNEL(lanesOfBfloat16) { runLanes<bfloat16>(program); }
KERNEL(lanesOfFloat32) { runLanes<float32>(program); }
KERNEL(lanesOfAny) { runLanes<AnyReduction>(program); }
KERNEL(phaseOfFloat16) { runPhase<float16>(program); }
KERNEL(phaseOfBfloat16) { runPhase<bfloat16>(program); }
KERNEL(phaseOfFloat32) { runPhase<float32>(program); }
KERNEL(phaseOfAny) { runPhase<AnyReduction>(program); }

struct Words {
    uint64_t* to;
    int64_t count;
    uint64_t words[STORED_WORDS];
};

// Writes its argument to GPU memory. Unlike a copy, it needs no host memory that must outlive a graph.
extern "C" __global__ void __launch_bounds__(BLOCK_THREADS) store(const __grid_constant__ Words words) {
    for (int word = threadIdx.x; word < words.count; word += BLOCK_THREADS) {
        words.to[word] = words.words[word];
    }
}
