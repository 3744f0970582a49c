package io.jccl.internal.gpu.channel;

import io.jccl.internal.device.ChannelKernel;
import io.jccl.internal.device.GpuStream;
import java.util.ArrayList;
import java.util.List;
import org.agrona.collections.LongArrayList;

/** Collects the lanes that one polling kernel runs side by side, and launches it. One thread owns it. */
final class PollingLaunch {
    private record Lane(Mesh mesh, int firstChannel, int blocks, List<Pass> passes) {}

    private final List<Lane> lanes = new ArrayList<>();

    /** Adds passes that run in order on a range of a mesh's channels. Channels that would get no tile are left out. */
    void add(Mesh mesh, int firstChannel, int endChannel, List<Pass> passes) {
        long tiles = 1;
        for (Pass pass : passes) {
            tiles = Math.max(
                    tiles, Math.ceilDiv(pass.longestBytes(), mesh.shape().slotBytes()));
        }
        int blocks = (int) Math.min(tiles, endChannel) - firstChannel;
        if (blocks > 0) {
            lanes.add(new Lane(mesh, firstChannel, blocks, passes));
        }
    }

    boolean isEmpty() {
        return lanes.isEmpty();
    }

    void enqueue(GpuStream stream) {
        LongArrayList words = new LongArrayList();
        for (int lane = 0; lane <= lanes.size(); lane++) {
            words.addLong(0);
        }
        int blocks = 0;
        for (int index = 0; index < lanes.size(); index++) {
            Lane lane = lanes.get(index);
            words.setLong(index, header(lane.firstChannel(), blocks, words.size()));
            words.addLong(lane.mesh().address());
            lane.passes().forEach(pass -> pass.appendTo(words));
            blocks += lane.blocks();
        }
        words.setLong(lanes.size(), header(0, blocks, words.size()));
        lanes.getFirst().mesh().launch(stream, kernel(), blocks, words);
    }

    /** All passes are copies, or else of one call. But a rank that only sends on one ring may reduce on another. */
    private ChannelKernel kernel() {
        ChannelKernel fastest = ChannelKernel.LANES_OF_FLOAT32;
        for (Lane lane : lanes) {
            for (Pass pass : lane.passes()) {
                fastest = fastest == ChannelKernel.LANES_OF_ANY ? fastest : pass.lanesKernel();
            }
        }
        return fastest;
    }

    private static long header(int firstChannel, int firstBlock, int firstWord) {
        return firstChannel | (long) firstBlock << 16 | (long) firstWord << 32;
    }
}
