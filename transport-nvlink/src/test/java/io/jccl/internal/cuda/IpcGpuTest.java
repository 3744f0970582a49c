package io.jccl.internal.cuda;

import static org.assertj.core.api.Assertions.assertThat;

import io.jccl.DataType;
import io.jccl.ReduceOp;
import io.jccl.internal.device.Device;
import io.jccl.internal.device.Gpu;
import io.jccl.internal.device.GpuReduction;
import io.jccl.internal.device.GpuStream;
import io.jccl.internal.util.Deadline;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.HexFormat;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@NeedsGpu
class IpcGpuTest {
    private final Device device = new CudaDevice();
    private final long own = device.gpu(0).allocate(Long.BYTES);
    private ChildJvm peer;

    @BeforeEach
    void start(@TempDir Path folder) throws IOException {
        peer = new ChildJvm(Peer.class, folder, Map.of());
    }

    @AfterEach
    void close() {
        peer.close();
        device.gpu(0).free(own);
        device.close();
    }

    @Test
    void reducesIntoTheMiddleOfThePeersAllocations() throws IOException {
        long first = allocateInPeer(1000);
        long second = allocateInPeer(1000);
        long large = allocateInPeer(64 << 20);
        for (long address : new long[] {first, second + 501, first + 992, large + (33 << 20) + 4}) {
            sumWithPeer(device, address);
        }
    }

    @Test
    void staysRightWhenAddressesAreReused() throws IOException {
        Set<Long> seen = new HashSet<>();
        long[] sizes = {512, 512, 4096, 512, 8 << 20, 8 << 20, 2 << 20, 32 << 20, 1 << 20, 512};
        try (Device otherCommunicator = new CudaDevice()) {
            for (int round = 0; round < 3 * sizes.length; round++) {
                long first = allocateInPeer(sizes[round % sizes.length]);
                long second = allocateInPeer(sizes[round % 7]);
                sumWithPeer(round % 3 == 0 ? otherCommunicator : device, second + 8);
                sumWithPeer(round % 4 == 0 ? otherCommunicator : device, first);
                peer.ask("freeAtOnce " + first);
                peer.ask("freeAtOnce " + second);
                seen.add(first);
            }
        }
        assertThat(seen).as("distinct addresses").hasSizeLessThan(3 * sizes.length);
    }

    @Test
    void memoryThatThePeerHasFreedIsSoonUnmapped() throws IOException {
        long address = allocateInPeer(1L << 30);
        long mapped = sumWithPeer(device, address);
        Driver driver = DriverLoader.load();
        assertThat(driver.locate(mapped)).isNotNull();
        peer.ask("free " + address);
        new Deadline(Copies.TIMEOUT).pollOrThrow(() -> driver.locate(mapped) == null, "the mapping to go");
    }

    @Test
    void thePeerFreesItsMemoryOnlyOnceItIsUnmapped() throws IOException {
        long address = allocateInPeer(4 << 20);
        String descriptor = peer.ask("export " + address).split(" ", -1)[1];
        device.gpu(0).open(MemorySegment.ofArray(HexFormat.of().parseHex(descriptor)), 0, () -> {});
        assertThat(peer.ask("free " + address)).isEqualTo("freed");
        assertThat(peer.ask("locate " + address)).isEqualTo(Long.toString(address));
        device.gpu(0).release(() -> true);
        long deadline = System.nanoTime() + Copies.TIMEOUT.toNanos();
        while (!peer.ask("locate " + address).contains("not an address")) {
            assertThat(deadline - System.nanoTime())
                    .as("time left for the free")
                    .isPositive();
        }
    }

    @Test
    void closingLeavesMemoryThatAPeerMapsUntilThatPeerDies() throws IOException {
        Driver driver = DriverLoader.load();
        long address;
        try (Device owner = new CudaDevice()) {
            address = owner.gpu(0).allocate(4 << 20);
            byte[] descriptor = new byte[Gpu.DESCRIPTOR_BYTES];
            owner.gpu(0).export(owner.locate(address, 1), address, MemorySegment.ofArray(descriptor), 0);
            assertThat(peer.ask("open " + HexFormat.of().formatHex(descriptor))).containsOnlyDigits();
            owner.gpu(0).free(address);
        }
        assertThat(driver.locate(address)).isNotNull();
        peer.close();
        new Deadline(Copies.TIMEOUT).pollOrThrow(() -> driver.locate(address) == null, "the free");
    }

    private long allocateInPeer(long bytes) throws IOException {
        return Long.parseLong(peer.ask("allocate " + bytes));
    }

    /** Checks an all-reduce of one element with the peer, and returns where the peer's element was mapped. */
    private long sumWithPeer(Device launcher, long address) throws IOException {
        long theirs = System.nanoTime();
        Gpu gpu = launcher.gpu(0);
        peer.ask("write " + address + " " + theirs);
        Copies.writeLong(gpu, own, address);
        String[] exported = peer.ask("export " + address).split(" ", -1);
        assertThat(Long.parseLong(exported[0])).isEqualTo(gpu.identity());
        long[] buffers = {gpu.open(MemorySegment.ofArray(HexFormat.of().parseHex(exported[1])), 0, () -> {}), own};
        gpu.ownStream()
                .reduce(
                        new GpuReduction(buffers, DataType.INT64, ReduceOp.SUM, 1, 2),
                        buffers,
                        Long.BYTES,
                        GpuStream.NO_ABORT_FLAG);
        assertThat(Copies.readLong(gpu, own)).isEqualTo(theirs + address);
        gpu.release(() -> true);
        assertThat(peer.ask("read " + address)).isEqualTo(Long.toString(theirs + address));
        return buffers[0];
    }
}
