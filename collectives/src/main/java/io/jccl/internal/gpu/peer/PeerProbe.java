package io.jccl.internal.gpu.peer;

import io.jccl.internal.device.Allocation;
import io.jccl.internal.device.Device;
import io.jccl.internal.device.Gpu;
import io.jccl.internal.device.GpuReduction;
import io.jccl.internal.device.GpuStream;
import io.jccl.internal.device.Pinned;
import io.jccl.internal.gpu.staging.GpuWaits;
import java.lang.foreign.MemorySegment;
import java.util.Random;
import java.util.function.Consumer;

/**
 * A little GPU memory in which the ranks of a host test peer access. Drivers advertise access that an IOMMU or a PCIe
 * switch then silently breaks, so each pair must get a pattern across, by a read and by a write.
 *
 * <p>It has two cells for each rank of the host: one that the rank writes, and one into which its pattern is read. The
 * thread that runs the calls owns it.
 */
final class PeerProbe {
    private static final int CELL_BYTES = 1024;

    private final Gpu gpu;
    private final GpuStream stream;
    private final GpuWaits waits;
    private final int self;
    private final int bytes;
    private final long base;
    private final Allocation allocation;
    private final Pinned image;

    /** Fills this rank's own cell with the pattern of a seed. {@code releases} gets the actions that free the probe. */
    PeerProbe(Device device, Gpu gpu, int self, int ranks, long seed, GpuWaits waits, Consumer<Runnable> releases) {
        this.gpu = gpu;
        this.self = self;
        this.waits = waits;
        stream = gpu.ownStream();
        bytes = 2 * ranks * CELL_BYTES;
        base = gpu.allocate(bytes);
        releases.accept(() -> gpu.free(base));
        allocation = device.locate(base, bytes);
        image = gpu.allocatePinned(bytes);
        releases.accept(image::close);
        cell(writtenBy(self)).copyFrom(pattern(seed));
        stream.copy(image.address(), base, bytes);
        drain();
    }

    /** Writes the descriptor by which others open it, or returns false if they cannot. */
    boolean export(byte[] descriptor) {
        return gpu.export(allocation, base, MemorySegment.ofArray(descriptor), 0);
    }

    /** Writes this rank's pattern into a peer's probe, and reads the peer's. */
    void visit(int peer, byte[] descriptor, Runnable checkAbort) {
        long theirs = gpu.open(MemorySegment.ofArray(descriptor), 0, checkAbort);
        copy(base + writtenBy(self), theirs + writtenBy(self));
        copy(theirs + writtenBy(peer), base + readFrom(peer));
    }

    void finishVisits() {
        drain();
        gpu.release(() -> true);
    }

    /** Brings the cells to the host, once all ranks have finished their visits. */
    void collect() {
        stream.copy(base, image.address(), bytes);
        drain();
    }

    boolean holdsBothPatterns(int peer, long seed) {
        MemorySegment pattern = pattern(seed);
        return cell(writtenBy(peer)).mismatch(pattern) < 0
                && cell(readFrom(peer)).mismatch(pattern) < 0;
    }

    private void copy(long from, long to) {
        stream.reduce(GpuReduction.copyOf(from), new long[] {to}, CELL_BYTES, GpuStream.NO_ABORT_FLAG);
    }

    private void drain() {
        waits.until(stream::isIdle, "a test of peer access between GPUs");
    }

    private MemorySegment cell(long offset) {
        return image.memory().asSlice(offset, CELL_BYTES);
    }

    private static long writtenBy(int rank) {
        return 2L * rank * CELL_BYTES;
    }

    private static long readFrom(int rank) {
        return writtenBy(rank) + CELL_BYTES;
    }

    private static MemorySegment pattern(long seed) {
        byte[] pattern = new byte[CELL_BYTES];
        new Random(seed).nextBytes(pattern);
        return MemorySegment.ofArray(pattern);
    }
}
