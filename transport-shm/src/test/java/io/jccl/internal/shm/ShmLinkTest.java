package io.jccl.internal.shm;

import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.assertj.core.api.Assertions.assertThat;

import io.jccl.schedule.Place;
import io.jccl.spi.Link;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.SplittableRandom;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ShmLinkTest {
    private static final int SLOT_BYTES = 4096;

    @ParameterizedTest
    @ValueSource(longs = {0, (1L << 31) - ShmLink.HEADERS_PER_CREDIT, (1L << 32) - ShmLink.HEADERS_PER_CREDIT})
    void fillsAndDrainsAcrossTheLimitsOfSmallerCounters(long start) {
        fillAndDrain(start, Long.BYTES, ShmLink.HEADERS);
        fillAndDrain(start, SLOT_BYTES, Place.Link.SLOTS);
    }

    private static void fillAndDrain(long start, int bytes, int capacity) {
        long ringBytes = ShmLink.ringBytes(SLOT_BYTES);
        MemorySegment memory = Arena.ofAuto().allocate(2 * ringBytes, 64);
        ShmLink sender = new ShmLink(memory, 0, ringBytes, SLOT_BYTES);
        ShmLink receiver = new ShmLink(memory, ringBytes, 0, SLOT_BYTES);
        sender.skip(start);
        receiver.skip(start);

        for (long first = 0; first < 5L * capacity; first += capacity) {
            for (long n = first; n < first + capacity; n++) {
                memory.set(JAVA_LONG, sender.claim(bytes), n);
                sender.publish(n, 1, bytes);
            }
            assertThat(sender.claim(bytes)).isEqualTo(Link.NOT_READY);
            for (long n = first; n < first + capacity; n++) {
                assertThat(memory.get(JAVA_LONG, receiver.peek(n, bytes))).isEqualTo(n);
                receiver.release();
            }
            assertThat(receiver.peek(0, bytes)).isEqualTo(Link.NOT_READY);
        }
    }

    /** The last start makes the count in a credit wrap round. */
    @ParameterizedTest
    @ValueSource(longs = {0, (1L << 32) - 6, (1L << 52) - 6})
    void noOrderOfCallsLetsOnePayloadOverwriteAnother(long start) {
        End[] ends = End.pair(start);
        SplittableRandom random = new SplittableRandom(1);
        for (int step = 0; step < 100_000; step++) {
            End end = ends[random.nextInt(2)];
            if (random.nextBoolean()) {
                // Long runs of small messages use up the headers, and the others the areas.
                boolean isLarge = step / 10_000 % 2 == 0 && random.nextBoolean();
                end.advanceSending(isLarge ? SLOT_BYTES : Long.BYTES, random.nextLong());
            } else {
                end.advanceReceiving();
            }
        }
        assertThat(ends).allMatch(end -> end.received > 5000);
    }

    @Test
    void aReplyIsWrittenWhereTheRequestWasRead() {
        End[] ends = End.pair(0);
        ShmLink asker = ends[0].link;
        ShmLink answerer = ends[1].link;
        asker.claim(SLOT_BYTES);
        asker.publish(0, 1, SLOT_BYTES);
        long request = answerer.peek(0, SLOT_BYTES);
        answerer.release();
        assertThat(answerer.claim(SLOT_BYTES)).isEqualTo(request).isNotEqualTo(Link.NOT_READY);
    }

    private record Payload(int bytes, long value) {}

    /** Makes one call at a time, so that claims and peeks stay open while other things happen. */
    private static final class End {
        final ShmLink link;
        final Queue<Payload> sent;
        final Queue<Payload> expected;
        Payload claimed;
        long peeked = Link.NOT_READY;
        int received;

        End(ShmLink link, long start, Queue<Payload> sent, Queue<Payload> expected) {
            this.link = link;
            this.sent = sent;
            this.expected = expected;
            link.skip(start);
        }

        static End[] pair(long start) {
            long ringBytes = ShmLink.ringBytes(SLOT_BYTES);
            MemorySegment memory = Arena.ofAuto().allocate(2 * ringBytes, 64);
            Queue<Payload> forth = new ArrayDeque<>();
            Queue<Payload> back = new ArrayDeque<>();
            return new End[] {
                new End(new ShmLink(memory, 0, ringBytes, SLOT_BYTES), start, forth, back),
                new End(new ShmLink(memory, ringBytes, 0, SLOT_BYTES), start, back, forth)
            };
        }

        void advanceSending(int bytes, long value) {
            if (claimed != null) {
                link.publish(claimed.value(), 1, claimed.bytes());
                sent.add(claimed);
                claimed = null;
                return;
            }
            long offset = link.claim(bytes);
            long areasInUse =
                    sent.stream().filter(each -> each.bytes() == SLOT_BYTES).count();
            if (sent.size() == ShmLink.HEADERS || (bytes == SLOT_BYTES && areasInUse == Place.Link.SLOTS)) {
                assertThat(offset).isEqualTo(Link.NOT_READY);
            } else if (sent.size() <= ShmLink.HEADERS - ShmLink.HEADERS_PER_CREDIT) {
                assertThat(offset).isNotNegative();
            }
            if (offset != Link.NOT_READY) {
                link.sendMemory().set(JAVA_LONG, offset, value);
                link.sendMemory().set(JAVA_LONG, offset + bytes - Long.BYTES, value);
                claimed = new Payload(bytes, value);
            }
        }

        void advanceReceiving() {
            Payload next = expected.peek();
            if (next == null) {
                assertThat(link.peek(0, Long.BYTES)).isEqualTo(Link.NOT_READY);
            } else if (peeked == Link.NOT_READY) {
                peeked = link.peek(next.value(), next.bytes());
                assertThat(peeked).isNotNegative();
            } else {
                MemorySegment memory = link.receiveMemory();
                assertThat(memory.get(JAVA_LONG, peeked)).isEqualTo(next.value());
                assertThat(memory.get(JAVA_LONG, peeked + next.bytes() - Long.BYTES))
                        .isEqualTo(next.value());
                link.release();
                expected.remove();
                peeked = Link.NOT_READY;
                received++;
            }
        }
    }
}
