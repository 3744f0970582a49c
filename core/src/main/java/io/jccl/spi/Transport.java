package io.jccl.spi;

import io.jccl.schedule.LinkCost;
import io.jccl.schedule.Place;
import java.util.Map;
import java.util.Optional;

/** One rank's links to the peers that one kind of transport reaches. One thread at a time calls it. */
public interface Transport extends AutoCloseable {
    /** The links between two ranks: those of the schedules, and one more for sends and receives. */
    int CHANNELS = Place.Link.CHANNELS + 1;

    /** Returns why it does not reach a peer, or nothing if it does. The peer comes to the same verdict. */
    Optional<String> obstacle(int peer);

    /** Returns whether the job has hardware for it, so that leaving a pair to a slower transport is worth a warning. */
    default boolean isExpected() {
        return false;
    }

    /** Returns the most bytes that a slot of its links holds. */
    int slotBytes();

    /** Returns the cost of its links to a peer that it reaches, or nothing to accept a default of {@link LinkCost}. */
    default Optional<LinkCost> cost(int peer) {
        return Optional.empty();
    }

    /** Returns a link at once; it may go on connecting. Each is asked for at most once. */
    Link link(int peer, int channel);

    /** Returns figures of its own, whose names start with its name. Any thread may ask. */
    default Map<String, Long> counters() {
        return Map.of();
    }

    /** Frees the links. What they have flushed is still delivered. */
    @Override
    void close();
}
