package io.jccl.internal.cuda;

import static io.jccl.internal.cuda.FakeContext.mappedBase;
import static org.assertj.core.api.Assertions.assertThat;

import io.jccl.internal.device.Allocation;
import io.jccl.internal.util.Deadline;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class IpcMappingsTest {
    private final FakeContext context = new FakeContext(new FakeDriver(), 0);
    private final MappingLocks locks = new MappingLocks();
    private IpcMappings mappings = new IpcMappings(context, locks, Duration.ofHours(1));

    @AfterEach
    void close() {
        mappings.close();
        locks.close();
    }

    @Test
    void aNewAllocationUnmapsThoseOfItsProcessThatItOverlaps() {
        hold(1, 1, 0x1000, 0x100);
        hold(1, 2, 0x1100, 0x100);
        hold(1, 3, 0x1200, 0x100);
        hold(2, 4, 0x1000, 0x100);
        mappings.release(() -> true);
        hold(1, 5, 0x1080, 0x180);
        assertThat(context.mapped).containsExactlyInAnyOrder(mappedBase(3), mappedBase(4), mappedBase(5));
    }

    @Test
    void theLeastRecentlyUsedGoesWhenThereAreTooManyButNotWhileItIsHeld() {
        for (int id = 1; id <= IpcMappings.CAPACITY + 1; id++) {
            hold(id);
        }
        hold(1);
        assertThat(context.mapped).hasSize(IpcMappings.CAPACITY + 1);
        mappings.release(() -> true);
        assertThat(context.mapped).hasSize(IpcMappings.CAPACITY).doesNotContain(mappedBase(2));
    }

    @Test
    void aFailedMappingIsTriedAgainWithoutTheUnheldOnes() {
        context.mappingLimit = 2;
        hold(1);
        mappings.release(() -> true);
        hold(2);
        hold(3);
        assertThat(context.mapped).containsExactlyInAnyOrder(mappedBase(2), mappedBase(3));
    }

    @Test
    void aSweepKeepsWhatIsHeldOrWasUsedSinceTheLastOne() {
        hold(1);
        hold(2);
        mappings.release(() -> true);
        mappings.sweep();
        hold(2);
        mappings.release(() -> true);
        hold(3);
        mappings.sweep();
        assertThat(context.mapped).containsExactlyInAnyOrder(mappedBase(2), mappedBase(3));
    }

    @Test
    void idleMappingsGoWithoutAnyFurtherCall() {
        mappings = new IpcMappings(context, locks, Duration.ofMillis(5));
        for (int round = 1; round <= 2; round++) {
            hold(1);
            mappings.release(() -> true);
            new Deadline(Duration.ofSeconds(30)).pollOrThrow(context.mapped::isEmpty, "the sweeper");
            assertThat(context.opens).isEqualTo(round);
        }
    }

    private void hold(int bufferId) {
        hold(1, bufferId, bufferId * 0x100L, 0x100);
    }

    private void hold(long process, int bufferId, long base, long bytes) {
        MemorySegment handle = MemorySegment.ofArray(new byte[Context.HANDLE_BYTES]);
        context.exportHandle(new Allocation(0, 1, base, bytes, bufferId), handle);
        mappings.hold(new IpcDescriptor(process, 0, bufferId, base, bytes, 0), handle, () -> {});
    }
}
