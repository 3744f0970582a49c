package io.jccl.internal.ib.verbs;

import static io.jccl.internal.ib.verbs.Constants.AF_INET;
import static io.jccl.internal.ib.verbs.Constants.AF_INET6;
import static io.jccl.internal.ib.verbs.Constants.POLLIN;
import static io.jccl.internal.ib.verbs.Constants.RDMA_CM_EVENT_ADDR_RESOLVED;
import static io.jccl.internal.ib.verbs.Constants.RDMA_CM_EVENT_CONNECT_REQUEST;
import static io.jccl.internal.ib.verbs.Constants.RDMA_CM_EVENT_ESTABLISHED;
import static io.jccl.internal.ib.verbs.Constants.RDMA_CM_EVENT_ROUTE_RESOLVED;
import static io.jccl.internal.ib.verbs.Constants.RDMA_PS_TCP;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;

import io.jccl.internal.ib.verbs.Structs.Pollfd;
import io.jccl.internal.ib.verbs.Structs.RdmaCmEvent;
import io.jccl.internal.ib.verbs.Structs.RdmaConnParam;
import io.jccl.internal.ib.verbs.Structs.RdmaEventChannel;
import io.jccl.internal.ib.verbs.Structs.SockaddrIn;
import io.jccl.internal.ib.verbs.Structs.SockaddrIn6;
import io.jccl.internal.util.Deadline;
import io.jccl.internal.util.Downcalls;
import io.jccl.internal.util.Units;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.net.Inet4Address;
import java.net.InetAddress;
import java.time.Duration;
import java.util.function.BooleanSupplier;

/**
 * Connects one queue pair through rdma_cm, which iWARP requires. The queue pair is named by its number, so it stays in
 * its adapter's one protection domain. One thread at a time calls this, and closing it disconnects.
 */
public final class ConnectionManager implements AutoCloseable {
    private static final int RESOLVE_MILLIS = 10_000;
    private static final int BACKLOG = 8;

    /** @param password what a connection request came with */
    private record Event(int type, int status, long id, long password, String name) {}

    private final RdmaLibrary cm = RdmaLibrary.load("librdmacm.so.1");
    private final long channel = cm.create("rdma_create_event_channel");
    private final Duration timeout;
    private long listener;
    private long connection;

    /** Takes the time limit of each step. */
    public ConnectionManager(Duration timeout) throws VerbsException {
        this.timeout = timeout;
    }

    /** Listens on an adapter's address, and returns the port. */
    public int listen(InetAddress local) throws VerbsException {
        try (Arena arena = Arena.ofConfined()) {
            listener = createId(arena);
            cm.check("rdma_bind_addr", listener, socketAddress(local, 0, arena));
            cm.check("rdma_listen", listener, BACKLOG);
            return Short.toUnsignedInt(Short.reverseBytes((short) cm.call("rdma_get_src_port", listener)));
        }
    }

    /** Accepts the request that brings the password, rejects all others, and stops listening. */
    public void accept(QueuePair pair, long password, BooleanSupplier peerFailed)
            throws VerbsException, InterruptedException {
        Deadline deadline = new Deadline(timeout);
        Event event = next(deadline, peerFailed);
        while (event.type != RDMA_CM_EVENT_CONNECT_REQUEST || event.password != password) {
            reject(event);
            event = next(deadline, peerFailed);
        }
        connection = event.id;
        try (Arena arena = Arena.ofConfined()) {
            cm.check("rdma_accept", connection, parameters(pair, password, arena));
        }
        await(RDMA_CM_EVENT_ESTABLISHED);
        cm.release("rdma_destroy_id", listener);
        listener = 0;
    }

    public void connect(QueuePair pair, InetAddress local, InetAddress remote, int port, long password)
            throws VerbsException, InterruptedException {
        try (Arena arena = Arena.ofConfined()) {
            connection = createId(arena);
            long from = socketAddress(local, 0, arena);
            cm.check("rdma_resolve_addr", connection, from, socketAddress(remote, port, arena), RESOLVE_MILLIS);
            await(RDMA_CM_EVENT_ADDR_RESOLVED);
            cm.check("rdma_resolve_route", connection, RESOLVE_MILLIS);
            await(RDMA_CM_EVENT_ROUTE_RESOLVED);
            cm.check("rdma_connect", connection, parameters(pair, password, arena));
            await(RDMA_CM_EVENT_ESTABLISHED);
        }
    }

    @Override
    public void close() {
        if (connection != 0) {
            cm.release("rdma_disconnect", connection);
            cm.release("rdma_destroy_id", connection);
        }
        if (listener != 0) {
            cm.release("rdma_destroy_id", listener);
        }
        cm.release("rdma_destroy_event_channel", channel);
    }

    private long createId(Arena arena) throws VerbsException {
        MemorySegment id = arena.allocate(JAVA_LONG);
        cm.check("rdma_create_id", channel, id.address(), 0, RDMA_PS_TCP);
        return id.get(JAVA_LONG, 0);
    }

    private void await(int type) throws VerbsException, InterruptedException {
        Deadline deadline = new Deadline(timeout);
        Event event = next(deadline, () -> false);
        while (event.id != connection) {
            reject(event);
            event = next(deadline, () -> false);
        }
        if (event.type != type || event.status != 0) {
            String cause = event.status < 0 ? " (" + RdmaLibrary.describe(-event.status) + ")" : "";
            throw new VerbsException("rdma_cm reported " + event.name + cause);
        }
    }

    private void reject(Event event) throws VerbsException {
        if (event.type == RDMA_CM_EVENT_CONNECT_REQUEST) {
            cm.call("rdma_reject", event.id, 0, 0);
            cm.release("rdma_destroy_id", event.id);
        }
    }

    /** Sleeps in Java and not in C, so that it can be interrupted, and holds no carrier of a virtual thread. */
    private Event next(Deadline deadline, BooleanSupplier peerFailed) throws VerbsException, InterruptedException {
        try (Arena arena = Arena.ofConfined()) {
            long watch = arena.allocate(Pollfd.BYTES, Long.BYTES).address();
            Pollfd.FD.set(watch, RdmaEventChannel.FD.get(channel));
            Pollfd.EVENTS.set(watch, POLLIN);
            while (!deadline.isPast()) {
                if (Downcalls.libc("poll", watch, 1, 0).intValue() > 0) {
                    MemorySegment event = arena.allocate(JAVA_LONG);
                    cm.check("rdma_get_cm_event", channel, event.address());
                    return take(event.get(JAVA_LONG, 0));
                }
                if (peerFailed.getAsBoolean()) {
                    throw new VerbsException("the peer gave up");
                }
                Thread.sleep(1);
            }
            throw new VerbsException("rdma_cm made no connection within " + Units.duration(timeout));
        }
    }

    private Event take(long event) throws VerbsException {
        int type = RdmaCmEvent.EVENT.getInt(event);
        boolean hasPassword =
                type == RDMA_CM_EVENT_CONNECT_REQUEST && RdmaCmEvent.PRIVATE_DATA_LEN.get(event) >= Long.BYTES;
        Event taken = new Event(
                type,
                RdmaCmEvent.STATUS.getInt(event),
                RdmaCmEvent.ID.get(event),
                hasPassword ? Field.MEMORY.get(JAVA_LONG_UNALIGNED, RdmaCmEvent.PRIVATE_DATA.get(event)) : 0,
                Field.MEMORY.getString(cm.call("rdma_event_str", type)));
        cm.release("rdma_ack_cm_event", event);
        return taken;
    }

    private static long parameters(QueuePair pair, long password, Arena arena) {
        long parameters = arena.allocate(RdmaConnParam.BYTES, Long.BYTES).address();
        RdmaConnParam.PRIVATE_DATA.set(
                parameters, arena.allocateFrom(JAVA_LONG, password).address());
        RdmaConnParam.PRIVATE_DATA_LEN.set(parameters, Long.BYTES);
        RdmaConnParam.RESPONDER_RESOURCES.set(parameters, 1);
        RdmaConnParam.INITIATOR_DEPTH.set(parameters, 1);
        RdmaConnParam.QP_NUM.set(parameters, pair.number());
        return parameters;
    }

    private static long socketAddress(InetAddress address, int port, Arena arena) {
        long struct = arena.allocate(Math.max(SockaddrIn.BYTES, SockaddrIn6.BYTES), Long.BYTES)
                .address();
        short portOnWire = Short.reverseBytes((short) port);
        if (address instanceof Inet4Address) {
            SockaddrIn.SIN_FAMILY.set(struct, AF_INET);
            SockaddrIn.SIN_PORT.set(struct, portOnWire);
            SockaddrIn.SIN_ADDR.setBytes(struct, address.getAddress());
        } else {
            SockaddrIn6.SIN6_FAMILY.set(struct, AF_INET6);
            SockaddrIn6.SIN6_PORT.set(struct, portOnWire);
            SockaddrIn6.SIN6_ADDR.setBytes(struct, address.getAddress());
        }
        return struct;
    }
}
