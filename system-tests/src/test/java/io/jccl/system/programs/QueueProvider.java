package io.jccl.system.programs;

import io.jccl.Communicator;
import io.jccl.ReduceOp;
import io.jccl.schedule.LinkCost;
import io.jccl.schedule.Place;
import io.jccl.spi.Job;
import io.jccl.spi.Link;
import io.jccl.spi.Transport;
import io.jccl.spi.TransportProvider;
import io.jccl.system.support.Threads;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.IntStream;

/** A transport between the threads of one job, written against the SPI alone, and a program that uses it. */
public final class QueueProvider implements TransportProvider {
    private static final Map<List<Integer>, BlockingQueue<Slot>> QUEUES = new ConcurrentHashMap<>();

    private record Slot(MemorySegment payload, long signature, int contributions) {}

    public static void main(String[] arguments) {
        List<Communicator> job = Communicator.builder().connectLocally(3);
        Threads.results(3, rank -> {
                    try (Communicator comm = job.get(rank)) {
                        int[] values = new int[300_000];
                        Arrays.fill(values, rank + 1);
                        comm.allReduce(values, ReduceOp.SUM);
                        long peersSentTo = IntStream.range(0, 3)
                                .filter(peer -> comm.counters().get("link." + peer + ".sentBytes") > 0)
                                .count();
                        return comm.transportTo((rank + 1) % 3) + " to " + peersSentTo + " "
                                + Arrays.stream(values).distinct().boxed().toList();
                    }
                })
                .forEach(System.out::println);
    }

    @Override
    public String name() {
        return "queue";
    }

    @Override
    public int order() {
        return 1000;
    }

    @Override
    public Set<String> settings() {
        return Set.of("QUEUE_MESSAGE_MICROS");
    }

    @Override
    public Transport open(Job job, int maxSlotBytes) {
        Optional<Double> messageMicros = job.setting("QUEUE_MESSAGE_MICROS", Double::valueOf);
        return new Transport() {
            @Override
            public Optional<String> obstacle(int peer) {
                return Optional.empty();
            }

            @Override
            public int slotBytes() {
                return maxSlotBytes;
            }

            @Override
            public Optional<LinkCost> cost(int peer) {
                return messageMicros.map(micros -> new LinkCost(0, micros, 10_000));
            }

            @Override
            public Link link(int peer, int channel) {
                return new QueueLink(queue(job.rank(), peer, channel), queue(peer, job.rank(), channel));
            }

            @Override
            public void close() {}
        };
    }

    private static BlockingQueue<Slot> queue(int from, int to, int channel) {
        return QUEUES.computeIfAbsent(List.of(from, to, channel), _ -> new ArrayBlockingQueue<>(Place.Link.SLOTS));
    }

    private static final class QueueLink implements Link {
        private final BlockingQueue<Slot> outgoing;
        private final BlockingQueue<Slot> incoming;
        private MemorySegment claimed;

        QueueLink(BlockingQueue<Slot> outgoing, BlockingQueue<Slot> incoming) {
            this.outgoing = outgoing;
            this.incoming = incoming;
        }

        @Override
        public long claim(int bytes) {
            if (outgoing.remainingCapacity() == 0) {
                return NOT_READY;
            }
            if (claimed == null) {
                claimed = Arena.ofAuto().allocate(bytes);
            }
            return 0;
        }

        @Override
        public MemorySegment sendMemory() {
            return claimed;
        }

        @Override
        public void publish(long signature, int contributions, int bytes) {
            outgoing.add(new Slot(claimed, signature, contributions));
            claimed = null;
        }

        @Override
        public boolean flush() {
            return true;
        }

        @Override
        public long peek(long signature, int bytes) {
            Slot next = incoming.peek();
            if (next == null) {
                return NOT_READY;
            }
            return next.signature() == signature ? 0 : MISMATCH;
        }

        @Override
        public MemorySegment receiveMemory() {
            return incoming.element().payload();
        }

        @Override
        public int contributions() {
            return incoming.element().contributions();
        }

        @Override
        public void release() {
            incoming.remove();
        }

        @Override
        public boolean outlastsPeer() {
            return false;
        }
    }
}
