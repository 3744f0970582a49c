package io.jccl.internal.comm;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;

import io.jccl.CommBuffer;
import io.jccl.DataType;
import io.jccl.internal.gpu.staging.Devices;
import io.jccl.internal.transport.Block;
import io.jccl.internal.transport.GpuExposure;
import io.jccl.internal.transport.MemoryRegistry;
import io.jccl.internal.transport.SharedHeap;
import io.jccl.internal.util.Deadline;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.junit.jupiter.api.Test;

class AllocationsTest {
    private final Allocations allocations = new Allocations(new Devices(Devices::load));
    private final Set<Long> releasedSizes = ConcurrentHashMap.newKeySet();
    private final Set<Long> registered = new HashSet<>();

    @Test
    void aBufferOfADroppedCommunicatorLastsAsLongAsAnyViewOfIt() {
        allocations.useHeap(new Heap());
        List<Object> held = new ArrayList<>();
        held.add(allocations.onHost(DataType.INT8, 10).slice(1, 2));
        held.add(allocations.onHost(DataType.INT8, 20).segment().asSlice(4).asReadOnly());
        held.add(allocations.onHost(DataType.INT8, 30).segment().asByteBuffer().slice(1, 2));
        allocations.onHost(DataType.INT8, 40);
        allocations.closeWhenUnreachable();

        collectUntilReleased(1);
        assertThat(((CommBuffer) held.get(0)).segment().get(JAVA_BYTE, 0)).isZero();
        assertThat(((MemorySegment) held.get(1)).get(JAVA_BYTE, 0)).isZero();
        assertThat(((ByteBuffer) held.get(2)).get(0)).isZero();
        assertThat(releasedSizes).containsExactly(40L);
        held.clear();
        collectUntilReleased(4);
    }

    @Test
    void adaptersGetWholePagesOfABoundedNumberOfBuffers() {
        allocations.registerWith(List.of(new Adapter()));
        CommBuffer first = allocations.onHost(DataType.INT8, 40_000);
        assertThat(first.segment().address() % Block.PAGE_BYTES).isZero();
        allocations.useHeap(new Heap());
        for (int i = 0; i < 5000; i++) {
            allocations.onHost(DataType.INT8, i % 10 == 0 ? 64 : 40_000);
        }
        assertThat(registered).hasSize(4096);
        allocations.free(first);
        assertThat(registered).hasSize(4095);
        allocations.closeWhenUnreachable();
        assertThat(registered).isEmpty();
    }

    private void collectUntilReleased(int blocks) {
        new Deadline(Duration.ofSeconds(60))
                .pollOrThrow(
                        () -> {
                            System.gc();
                            return releasedSizes.size() >= blocks;
                        },
                        "the collector");
    }

    /** Its blocks overlap, so that thousands take little memory. */
    private final class Heap implements SharedHeap {
        private final MemorySegment memory = Arena.ofAuto().allocate(1 << 16);
        private long blocks;

        @Override
        public Block allocate(long bytes) {
            return new Block(memory.asSlice(blocks++, bytes), () -> {}, () -> releasedSizes.add(bytes));
        }

        @Override
        public long locate(MemorySegment segment) {
            return NOT_SHARED;
        }

        @Override
        public MemorySegment map(int peer, long position, long bytes, Arena arena) {
            throw new UnsupportedOperationException();
        }

        @Override
        public MemorySegment view(int peer, long end) {
            throw new UnsupportedOperationException();
        }
    }

    private final class Adapter implements MemoryRegistry {
        @Override
        public void register(MemorySegment memory) {
            registered.add(memory.address());
        }

        @Override
        public void register(long deviceAddress, long bytes, GpuExposure gpu) {
            registered.add(deviceAddress);
        }

        @Override
        public void deregister(long address) {
            registered.remove(address);
        }

        @Override
        public void halt() {}
    }
}
