package io.jccl.internal.ib.verbs;

import static io.jccl.internal.ib.verbs.Constants.EAGAIN;
import static io.jccl.internal.ib.verbs.Constants.F_SETFL;
import static io.jccl.internal.ib.verbs.Constants.IBV_EVENT_CQ_ERR;
import static io.jccl.internal.ib.verbs.Constants.IBV_EVENT_DEVICE_FATAL;
import static io.jccl.internal.ib.verbs.Constants.IBV_EVENT_GID_CHANGE;
import static io.jccl.internal.ib.verbs.Constants.IBV_EVENT_LID_CHANGE;
import static io.jccl.internal.ib.verbs.Constants.IBV_EVENT_PKEY_CHANGE;
import static io.jccl.internal.ib.verbs.Constants.IBV_EVENT_PORT_ERR;
import static io.jccl.internal.ib.verbs.Constants.IBV_EVENT_QP_ACCESS_ERR;
import static io.jccl.internal.ib.verbs.Constants.IBV_EVENT_QP_FATAL;
import static io.jccl.internal.ib.verbs.Constants.IBV_EVENT_QP_REQ_ERR;
import static io.jccl.internal.ib.verbs.Constants.O_NONBLOCK;

import io.jccl.internal.ib.verbs.Structs.IbvAsyncEvent;
import io.jccl.internal.ib.verbs.Structs.IbvContext;
import io.jccl.internal.util.Downcalls;
import java.lang.foreign.Arena;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** An adapter's asynchronous events, and the queue pairs that they can break. Any thread may call it. */
final class AsyncEvents {
    private final RdmaLibrary verbs;
    private final long context;
    private final boolean iwarp;
    private final Set<QueuePair> pairs = ConcurrentHashMap.newKeySet();
    private volatile @Nullable Fault adapterFault;

    AsyncEvents(RdmaLibrary verbs, long context, boolean iwarp) throws VerbsException {
        this.verbs = verbs;
        this.context = context;
        this.iwarp = iwarp;
        // Reads must not block. Polling first would not do, as destroying a queue pair removes its pending events.
        RdmaLibrary.check("fcntl", Downcalls.libc("fcntl", IbvContext.ASYNC_FD.get(context), F_SETFL, O_NONBLOCK));
    }

    void watch(QueuePair pair) {
        pairs.add(pair);
    }

    void unwatch(QueuePair pair) {
        pairs.remove(pair);
    }

    /** Returns why no queue pair of this adapter works any more, if that is so. */
    @Nullable
    Fault adapterFault() {
        return adapterFault;
    }

    List<AsyncEvent> take() throws VerbsException {
        List<AsyncEvent> events = new ArrayList<>();
        try (Arena arena = Arena.ofConfined()) {
            long event = arena.allocate(IbvAsyncEvent.BYTES, Long.BYTES).address();
            while (tryRead(event)) {
                try {
                    apply(event).ifPresent(events::add);
                } finally {
                    // Until this acknowledgement the event's queue cannot be destroyed, so its address is not reused.
                    verbs.release("ibv_ack_async_event", event);
                }
            }
        }
        return events;
    }

    private boolean tryRead(long event) throws VerbsException {
        try {
            verbs.check("ibv_get_async_event", context, event);
            return true;
        } catch (VerbsException e) {
            // An adapter that was removed gives an error after its last event.
            if (e.errno() == EAGAIN || adapterFault != null) {
                return false;
            }
            throw e;
        }
    }

    private Optional<AsyncEvent> apply(long event) {
        return switch (IbvAsyncEvent.EVENT_TYPE.getInt(event)) {
            case IBV_EVENT_DEVICE_FATAL -> {
                Fault fault = new Fault("the adapter has failed or was removed; see the kernel's log", false);
                adapterFault = fault;
                yield Optional.of(new AsyncEvent(AsyncEvent.NO_PORT, fault.description()));
            }
            case IBV_EVENT_CQ_ERR -> end(event, new Fault("a completion queue has overrun or failed", false));
            // Under iWARP a peer that merely leaves can have this effect.
            case IBV_EVENT_QP_FATAL -> end(event, new Fault("a queue pair has failed; see the kernel's log", iwarp));
            case IBV_EVENT_QP_REQ_ERR ->
                end(event, new Fault("the adapter refused a peer's request as invalid. The MTUs may differ", false));
            case IBV_EVENT_QP_ACCESS_ERR ->
                end(event, new Fault("a peer's request named memory that the adapter could not reach", false));
            // The adapter resends for a while, so a port that comes back in time costs no link.
            case IBV_EVENT_PORT_ERR -> ofPort(event, "the port has gone down");
            case IBV_EVENT_LID_CHANGE -> ofPort(event, "the port has a new LID, and links to the old one will fail");
            case IBV_EVENT_GID_CHANGE -> ofPort(event, "the port's table of GIDs has changed");
            case IBV_EVENT_PKEY_CHANGE -> ofPort(event, "the port's table of partition keys has changed");
            default -> Optional.empty();
        };
    }

    private Optional<AsyncEvent> end(long event, Fault fault) {
        long queue = IbvAsyncEvent.QUEUE.get(event);
        pairs.stream().filter(pair -> pair.isOrUses(queue)).forEach(pair -> pair.report(fault));
        return fault.mayBeOrderly()
                ? Optional.empty()
                : Optional.of(new AsyncEvent(AsyncEvent.NO_PORT, fault.description()));
    }

    private static Optional<AsyncEvent> ofPort(long event, String description) {
        return Optional.of(new AsyncEvent(IbvAsyncEvent.PORT_NUM.getInt(event), description));
    }
}
