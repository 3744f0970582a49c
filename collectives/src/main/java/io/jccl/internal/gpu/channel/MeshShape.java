package io.jccl.internal.gpu.channel;

import io.jccl.internal.device.ChannelLayout;
import java.util.List;

/**
 * The dimensions of a mesh, which all members derive alike from their profiles. Polling kernels wait for each other, so
 * all their blocks must fit on a GPU together: a rank's sends and receives get an eighth of its share of the GPU, or a
 * block for each lane if that is more, and its collectives up to the rest.
 *
 * @param channels how many blocks run a lane, each with links of its own
 * @param gpuBlocks how many blocks fill the GPU
 */
record MeshShape(Protocol protocol, int channels, int slotBytes, int gpuBlocks) {
    /** This is a quarter of an H100, which leaves the rest to the program and to other communicators. */
    private static final int MOST_CHANNELS = 128;

    private static final int MOST_PAIR_CHANNELS = 32;
    private static final int MOST_POLLED_SLOT_BYTES = 64 * 1024;

    /** All slots on one GPU should stay in its cache. */
    private static final int POLLED_BYTES_ON_A_GPU = 46 << 20;

    /** Each slot costs processes a switch between them, of over 100 microseconds, so their slots are long. */
    private static final int PHASED_BYTES = 80 << 20;

    private static final int MEETING_BYTES = 8 << 20;
    private static final int SLOT_ALIGNMENT = 2048;

    /** Returns how many blocks a call with flagged packs may have. Each takes the room of two channels. */
    int oneShotBlocks() {
        return Math.clamp(channels / 2, 1, Mesh.ONE_SHOT_BLOCKS);
    }

    static MeshShape ofHost(List<GpuProfile> members) {
        int ranksInContext = members.stream()
                .mapToInt(one ->
                        (int) members.stream().filter(one::sharesContextWith).count())
                .max()
                .orElseThrow();
        int blocks = gpuBlocks(members) / ranksInContext;
        int share = blocks - Math.max(blocks / 8, 2 * (members.size() - 1));
        int channels = Math.clamp(share, 1, ranksInContext > 1 ? Integer.MAX_VALUE : MOST_CHANNELS);
        return of(members, members.size() - 1, channels, POLLED_BYTES_ON_A_GPU / ranksInContext);
    }

    /** Takes the number of other ranks on the host, with each of which a rank has such a mesh. */
    static MeshShape ofPair(List<GpuProfile> pair, int peers) {
        int ranksInContext = pair.getFirst().sharesContextWith(pair.getLast())
                ? pair.getFirst().ranksInProcess()
                : 1;
        int share = gpuBlocks(pair) / 8 / ranksInContext / (2 * peers);
        return of(pair, peers, Math.clamp(share, 1, MOST_PAIR_CHANNELS), POLLED_BYTES_ON_A_GPU / ranksInContext);
    }

    private static MeshShape of(List<GpuProfile> members, int peers, int polledChannels, int polledBytes) {
        Protocol protocol = Protocol.of(members);
        int channels = protocol == Protocol.POLLING ? polledChannels : 1;
        int bytes = switch (protocol) {
            case POLLING -> polledBytes;
            case PHASED -> PHASED_BYTES;
            case MEETING -> MEETING_BYTES;
        };
        // A long all-reduce that polls uses one slot of each link, and the two that a rank shares with everybody.
        int slotsInUse =
                protocol == Protocol.POLLING && peers > 1 ? peers + ChannelLayout.SLOTS : peers * ChannelLayout.SLOTS;
        int slotBytes = Math.clamp(
                bytes / (slotsInUse * channels) & -SLOT_ALIGNMENT,
                SLOT_ALIGNMENT,
                protocol == Protocol.POLLING ? MOST_POLLED_SLOT_BYTES : Integer.MAX_VALUE);
        return new MeshShape(protocol, channels, slotBytes, gpuBlocks(members));
    }

    private static int gpuBlocks(List<GpuProfile> members) {
        return members.stream().mapToInt(GpuProfile::blocks).min().orElseThrow();
    }
}
