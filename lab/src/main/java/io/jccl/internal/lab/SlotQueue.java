package io.jccl.internal.lab;

import io.jccl.schedule.Collective;
import io.jccl.schedule.Place;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** One direction of a link, with its sends and its receives in order. The verifying thread owns it. */
final class SlotQueue {
    final List<StepEvent> sends = new ArrayList<>();
    final List<StepEvent> receives = new ArrayList<>();

    /** The slots in use during {@link ProgressCheck#run}. */
    int filled;

    private int connected;

    /**
     * Pairs each send with its receive. A pair that matches on the first tile matches on all, because both steps name
     * the same chunks and so skip the same tiles.
     */
    static void connect(CallGraph call) {
        Map<Long, SlotQueue> links = new LinkedHashMap<>();
        for (StepEvent event : call.events) {
            for (Place source : event.step.sources()) {
                if (source instanceof Place.Link(int peer, int channel)) {
                    SlotQueue link = links.computeIfAbsent(key(call, peer, event.rank, channel), _ -> new SlotQueue());
                    addToEnd(link.receives, event);
                    event.incoming.add(link);
                }
            }
            for (Place sink : event.step.sinks()) {
                if (sink instanceof Place.Link(int peer, int channel)) {
                    SlotQueue link = links.computeIfAbsent(key(call, event.rank, peer, channel), _ -> new SlotQueue());
                    addToEnd(link.sends, event);
                    event.outgoing.add(link);
                }
            }
        }
        links.values().forEach(link -> link.checkSlots(call));
        for (StepEvent receiver : call.events) {
            for (SlotQueue link : receiver.incoming) {
                StepEvent sender = link.sends.get(link.connected++);
                receiver.senders.add(sender);
                sender.receivers.add(receiver);
            }
        }
    }

    int sendingLane() {
        return sends.getFirst().lane;
    }

    int receivingLane() {
        return receives.getFirst().lane;
    }

    private static long key(CallGraph call, int from, int to, int channel) {
        return ((long) from * call.ranks + to) * Place.Link.CHANNELS + channel;
    }

    private static void addToEnd(List<StepEvent> end, StepEvent event) {
        if (!end.isEmpty() && end.getFirst().lane != event.lane) {
            throw new Counterexample(
                    Flaw.SHARED_LINK,
                    "Two lanes use the same end of a link: %s and %s. Give one of them another channel."
                            .formatted(end.getFirst(), event));
        }
        end.add(event);
    }

    private void checkSlots(CallGraph call) {
        int pairs = Math.min(sends.size(), receives.size());
        for (int slot = 0; slot < pairs; slot++) {
            StepEvent send = sends.get(slot);
            StepEvent receive = receives.get(slot);
            boolean matches = call.collective == Collective.ALL_TO_ALL
                    ? send.isSignal() == receive.isSignal()
                    : Arrays.equals(send.chunks, receive.chunks);
            if (!matches) {
                throw unmatched("The ends of a slot name different chunks: %s fills it, and %s takes it."
                        .formatted(send, receive));
            }
        }
        if (sends.size() > pairs) {
            throw unmatched("Nothing takes a slot that %s fills.".formatted(sends.get(pairs)));
        }
        if (receives.size() > pairs) {
            throw unmatched("Nothing fills a slot that %s waits for.".formatted(receives.get(pairs)));
        }
    }

    private static Counterexample unmatched(String text) {
        return new Counterexample(Flaw.UNMATCHED_SLOT, text);
    }
}
