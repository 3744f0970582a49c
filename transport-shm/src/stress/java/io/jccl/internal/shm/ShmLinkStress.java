package io.jccl.internal.shm;

import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;
import static org.openjdk.jcstress.annotations.Expect.ACCEPTABLE;
import static org.openjdk.jcstress.annotations.Expect.FORBIDDEN;

import io.jccl.schedule.Place;
import io.jccl.spi.Link;
import java.lang.foreign.MemorySegment;
import org.openjdk.jcstress.annotations.Actor;
import org.openjdk.jcstress.annotations.JCStressTest;
import org.openjdk.jcstress.annotations.Outcome;
import org.openjdk.jcstress.annotations.State;
import org.openjdk.jcstress.infra.results.JJ_Result;

/**
 * Races the two ends of a {@link ShmLink}. Its memory is an array here, since each of millions of races needs its own.
 *
 * <p>An x86 processor keeps stores in order, and loads too. There these tests find steps in the wrong order, and
 * accesses that the compiler moves. Only a weaker processor, such as an Arm, can show that a release or an
 * acquire is missing where the compiler happens to leave the order alone.
 */
public final class ShmLinkStress {
    /** A payload of this length has an area of its own, and a long lies in the header. */
    private static final int SLOT_BYTES = 128;

    private static final long SIGNATURE = 7;

    private ShmLinkStress() {}

    @JCStressTest
    @Outcome(id = "-1, 0", expect = ACCEPTABLE, desc = "The slot has not come.")
    @Outcome(id = "42, 3", expect = ACCEPTABLE, desc = "The slot has come whole.")
    @Outcome(expect = FORBIDDEN, desc = "The stamp has come before the header or the payload.")
    @State
    public static class PublishedSlotIsWhole {
        private final Ends ends = new Ends();

        @Actor
        public void sender() {
            ends.send(ends.near, 42, SLOT_BYTES);
        }

        @Actor
        public void receiver(JJ_Result result) {
            result.r1 = ends.read(ends.far, SLOT_BYTES);
            result.r2 = ends.far.contributions();
        }
    }

    @JCStressTest
    @Outcome(id = "1, -1", expect = ACCEPTABLE, desc = "The ring was still full.")
    @Outcome(id = "1, 42", expect = ACCEPTABLE, desc = "The slot was filled again after it was read.")
    @Outcome(expect = FORBIDDEN, desc = "The slot was filled again before it was read.")
    @State
    public static class CreditFollowsTheRead {
        private final Ends ends = new Ends().filled(Place.Link.SLOTS, SLOT_BYTES);

        @Actor
        public void receiver(JJ_Result result) {
            result.r1 = ends.read(ends.far, SLOT_BYTES);
            ends.far.release();
        }

        @Actor
        public void sender(JJ_Result result) {
            result.r2 = ends.send(ends.near, 42, SLOT_BYTES);
        }
    }

    @JCStressTest
    @Outcome(id = "1, -1", expect = ACCEPTABLE, desc = "All headers were still in use.")
    @Outcome(id = "1, 42", expect = ACCEPTABLE, desc = "The header was filled again after it was read.")
    @Outcome(expect = FORBIDDEN, desc = "The header was filled again before it was read.")
    @State
    public static class CreditForHeadersFollowsTheRead {
        private final Ends ends = new Ends().filled(ShmLink.HEADERS, Long.BYTES);

        @Actor
        public void receiver(JJ_Result result) {
            result.r1 = ends.read(ends.far, Long.BYTES);
            for (int slot = 0; slot < ShmLink.HEADERS_PER_CREDIT; slot++) {
                ends.read(ends.far, Long.BYTES);
                ends.far.release();
            }
        }

        @Actor
        public void sender(JJ_Result result) {
            result.r2 = ends.send(ends.near, 42, Long.BYTES);
        }
    }

    @JCStressTest
    @Outcome(id = "1, -1", expect = ACCEPTABLE, desc = "The reply has not come.")
    @Outcome(id = "1, 42", expect = ACCEPTABLE, desc = "The reply has freed the slot, after it was read.")
    @Outcome(expect = FORBIDDEN, desc = "The reply has freed the slot before it was read, or has come in part.")
    @State
    public static class CreditInAReplyFollowsTheRead {
        private final Ends ends = new Ends().filled(ShmLink.HEADERS, Long.BYTES);

        @Actor
        public void receiver(JJ_Result result) {
            result.r1 = ends.read(ends.far, Long.BYTES);
            ends.far.release();
            ends.send(ends.far, 42, Long.BYTES);
        }

        @Actor
        public void sender(JJ_Result result) {
            long reply = ends.read(ends.near, Long.BYTES);
            result.r2 = reply == Link.NOT_READY ? reply : ends.send(ends.near, reply, Long.BYTES);
        }
    }

    private static final class Ends {
        private static final long RING_BYTES = ShmLink.ringBytes(SLOT_BYTES);

        final MemorySegment memory = MemorySegment.ofArray(new long[(int) (2 * RING_BYTES / Long.BYTES)]);
        final ShmLink near = new ShmLink(memory, 0, RING_BYTES, SLOT_BYTES);
        final ShmLink far = new ShmLink(memory, RING_BYTES, 0, SLOT_BYTES);

        Ends filled(int slots, int bytes) {
            for (int slot = 1; slot <= slots; slot++) {
                send(near, slot, bytes);
            }
            return this;
        }

        /** Returns the value, or what the link answers instead of an offset. */
        long send(ShmLink end, long value, int bytes) {
            long offset = end.claim(bytes);
            if (offset < 0) {
                return offset;
            }
            memory.set(JAVA_LONG_UNALIGNED, offset, value);
            end.publish(SIGNATURE, 3, bytes);
            return value;
        }

        /** Returns the value, or what the link answers instead of an offset. */
        long read(ShmLink end, int bytes) {
            long offset = end.peek(SIGNATURE, bytes);
            return offset < 0 ? offset : memory.get(JAVA_LONG_UNALIGNED, offset);
        }
    }
}
