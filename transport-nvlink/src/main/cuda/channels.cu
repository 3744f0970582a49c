// The kernels of GPU channels. They run the program that their argument holds, which PollingLaunch.java and
// PhasedLane.java lay out. A rank's buffers are touched only by its own kernels, and peers reach only its inbox.
#include "links.cuh"
#include "one-shot.cuh"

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

// How far a polling block has come. It is in shared memory, to leave the registers to the data.
struct Progress {
    volatile Status* status;
    const uint64_t* nextPass;
    const uint64_t* end;
    int channel;
    int channels;
    int slotBytes;
    uint8_t stagesRun;
};

__shared__ Progress progress;

__device__ inline int64_t startOf(int tile) { return int64_t(tile) * progress.slotBytes; }

__device__ inline bool exists(int tile) { return tile == 0 || startOf(tile) < loaded.pass.longestBytes; }

// Waits for the slots of a stage. Returns false if the job has failed.
__device__ inline bool beginStage(int stage, int tile) {
    int user = linkEnds[threadIdx.x].user = findUser(stage, startOf(tile));
    // A kernel that never has to wait must learn of a failure too.
    bool alive = threadIdx.x != BLOCK_THREADS - 1 || ++progress.stagesRun != 0 || mayGoOn(progress.status);
    return __syncthreads_and(alive && (user < 0 || awaitSlot(progress.status, user, progress.slotBytes)));
}

__device__ inline void endStage(int stage, int tile) {
    LinkEnd& end = linkEnds[threadIdx.x];
    int user = end.user;
    uint64_t where = user >= 0 && sends() ? whereabouts(user) : 0;
    if (user >= 0) {
        end.position++;
        end.isUsed = true;
        end.isUnpublished = ownPeer() != slots.self;
    }
    // The next stage only sends, so its wait can begin while other warps still read this one's slots.
    if (loaded.moves[stage].defersCredits && exists(tile + progress.channels)) {
        return;
    }
    __syncthreads();
    if (tendsLink(slots.size) && end.isUnpublished) {
        publishPosition(user, where);
        end.isUnpublished = false;
    }
}

// Runs the loaded pass on one channel's tiles. Returns false if the job has failed.
template <typename Summed>
__device__ inline bool runPass() {
    for (int tile = progress.channel; exists(tile); tile += progress.channels) {
        for (int stage = 0; stage < loaded.pass.moves; stage += loaded.moves[stage].stageMoves) {
            if (!beginStage(stage, tile)) {
                return false;
            }
            moveStage<Summed>(stage, Piece{startOf(tile), progress.slotBytes, int(threadIdx.x), BLOCK_THREADS});
            endStage(stage, tile);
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
    if (threadIdx.x == 0) {
        const uint64_t* words = program.start();
        progress = {program.status, words + lane->firstWord + 1, words + lane[1].firstWord,
                    channel,        mesh->channels,              mesh->slotBytes};
    }
    if (!__syncthreads_and(alive)) {
        return;
    }
    while (progress.nextPass < progress.end) {
        int words = loadPass(progress.nextPass);
        __syncthreads();
        if (threadIdx.x == 0) {
            progress.nextPass += words;
        }
        if (!runPass<Summed>()) {
            return;
        }
        __syncthreads();
    }
    // Another block may run the opposite direction of the same link.
    if (tendsLink(slots.size) && linkEnds[threadIdx.x].isUsed) {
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
