package io.jccl.internal.ib.verbs;

import static io.jccl.internal.ib.verbs.Constants.IBV_SEND_INLINE;
import static io.jccl.internal.ib.verbs.Constants.IBV_SEND_SIGNALED;
import static io.jccl.internal.ib.verbs.Constants.IBV_WC_SUCCESS;
import static io.jccl.internal.ib.verbs.Constants.IBV_WR_RDMA_READ;
import static io.jccl.internal.ib.verbs.Constants.IBV_WR_RDMA_WRITE;
import static io.jccl.internal.ib.verbs.Constants.IBV_WR_SEND;

import io.jccl.internal.ib.verbs.Structs.IbvContext;
import io.jccl.internal.ib.verbs.Structs.IbvQp;
import io.jccl.internal.ib.verbs.Structs.IbvRecvWr;
import io.jccl.internal.ib.verbs.Structs.IbvSendWr;
import io.jccl.internal.ib.verbs.Structs.IbvSge;
import io.jccl.internal.ib.verbs.Structs.IbvWc;
import io.jccl.internal.util.Downcalls;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/**
 * A reliable queue pair with a completion queue of its own. One thread at a time calls it.
 *
 * <p>Posting and polling neither allocate nor throw. The first error is kept as the {@link #fault}, so that messages
 * which came before it can still be taken.
 */
public final class QueuePair implements AutoCloseable {
    /** What {@link #poll} returns when no message has come. */
    public static final int NOTHING = -1;

    /** A completion frees the queue entries of all earlier requests, so only one send in so many is signalled. */
    private static final int SIGNAL_INTERVAL = 16;

    private static final int POLL_BATCH = 16;

    private final RdmaLibrary verbs;
    private final long completionQueue;
    private final long pair;
    private final QpTransitions transitions;
    private final AsyncEvents events;
    private final int sendDepth;
    private final int inlineBytes;
    private final MemorySegment postSend;
    private final MemorySegment postReceive;
    private final MemorySegment pollCompletions;

    // Structs that are filled in anew for each call. They live as long as this field holds their arena.
    private final Arena arena = Arena.ofAuto();
    private final long sendRequest = struct(IbvSendWr.BYTES);
    private final long sendSge = struct(IbvSge.BYTES);
    private final long remoteRequest = struct(IbvSendWr.BYTES);
    private final long remoteSge = struct(IbvSge.BYTES);
    private final long receiveRequest = struct(IbvRecvWr.BYTES);
    private final long receiveSge = struct(IbvSge.BYTES);
    private final long refusedRequest = struct(Long.BYTES);
    private final long completions = struct(POLL_BATCH * IbvWc.BYTES);

    private long posted;
    private long signalled;
    private long completed;
    private boolean writePrepared;
    private int polled;
    private int taken;
    private @Nullable Fault fault;
    /** Set by the thread that reads the adapter's events. */
    private volatile @Nullable Fault reported;

    QueuePair(
            RdmaLibrary verbs,
            long context,
            long completionQueue,
            QpTransitions transitions,
            AsyncEvents events,
            int sendDepth,
            int inlineBytes) {
        this.verbs = verbs;
        this.completionQueue = completionQueue;
        this.transitions = transitions;
        this.events = events;
        pair = transitions.pair();
        this.sendDepth = sendDepth;
        this.inlineBytes = inlineBytes;
        postSend = MemorySegment.ofAddress(IbvContext.POST_SEND.get(context));
        postReceive = MemorySegment.ofAddress(IbvContext.POST_RECV.get(context));
        pollCompletions = MemorySegment.ofAddress(IbvContext.POLL_CQ.get(context));
        IbvSendWr.SG_LIST.set(sendRequest, sendSge);
        IbvSendWr.NUM_SGE.set(sendRequest, 1);
        IbvSendWr.OPCODE.set(sendRequest, IBV_WR_SEND);
        IbvSendWr.SG_LIST.set(remoteRequest, remoteSge);
        IbvSendWr.NUM_SGE.set(remoteRequest, 1);
        IbvRecvWr.SG_LIST.set(receiveRequest, receiveSge);
        IbvRecvWr.NUM_SGE.set(receiveRequest, 1);
    }

    public int number() {
        return IbvQp.QP_NUM.getInt(pair);
    }

    /** Connects on InfiniBand or RoCE. Both ends must give the same 24-bit number for the first packet. */
    public void connect(QpRoute route, int remoteNumber, int firstPacket) throws VerbsException {
        transitions.toReadyToSend(route, remoteNumber, firstPacket);
    }

    /** Returns how many requests have gone into the send queue. */
    public long posted() {
        return posted;
    }

    /** Returns how many requests are known to have completed. Writes and reads count as soon as they are polled. */
    public long completed() {
        return completed;
    }

    /** Returns whether the send queue takes a write and a send. */
    public boolean hasRoom() {
        return posted - completed + 2 <= sendDepth;
    }

    public @Nullable Fault fault() {
        Fault event = reported == null ? events.adapterFault() : reported;
        if (event != null) {
            recordFault(event);
        }
        return fault;
    }

    /** Returns whether an address is that of this queue pair or of its completion queue. Any thread may call it. */
    boolean isOrUses(long queue) {
        return queue == pair || queue == completionQueue;
    }

    /** Records the fault that an asynchronous event reports. Any thread may call it. */
    void report(Fault event) {
        reported = event;
    }

    /** Posts a receive, whose {@code id} is not negative. */
    public void receive(int id, long address, int bytes, int localKey) {
        IbvRecvWr.WR_ID.set(receiveRequest, id);
        describe(receiveSge, address, bytes, localKey);
        check("ibv_post_recv", call(postReceive, pair, receiveRequest, refusedRequest));
    }

    /**
     * Prepares a write, which goes out ahead of the next {@link #send} in the same call of ibv_post_send. Writes are
     * always signalled: Soft-iWARP lets TCP hold on to the pages of one that is not, even past later completions.
     */
    public void write(long address, int bytes, int localKey, long remoteAddress, int remoteKey) {
        prepareRemote(IBV_WR_RDMA_WRITE, address, bytes, localKey, remoteAddress, remoteKey);
        IbvSendWr.NEXT.set(remoteRequest, sendRequest);
        writePrepared = true;
    }

    public void send(long address, int bytes, int localKey) {
        describe(sendSge, address, bytes, localKey);
        posted++;
        IbvSendWr.WR_ID.set(sendRequest, -posted);
        int flags = bytes <= inlineBytes ? IBV_SEND_INLINE : 0;
        if (posted - signalled >= SIGNAL_INTERVAL) {
            signalled = posted;
            flags |= IBV_SEND_SIGNALED;
        }
        IbvSendWr.SEND_FLAGS.set(sendRequest, flags);
        check("ibv_post_send", call(postSend, pair, writePrepared ? remoteRequest : sendRequest, refusedRequest));
        writePrepared = false;
    }

    /** Posts a read. On every link layer, its completion proves that all earlier requests have reached the peer. */
    public void read(long address, int bytes, int localKey, long remoteAddress, int remoteKey) {
        prepareRemote(IBV_WR_RDMA_READ, address, bytes, localKey, remoteAddress, remoteKey);
        IbvSendWr.NEXT.set(remoteRequest, 0);
        check("ibv_post_send", call(postSend, pair, remoteRequest, refusedRequest));
    }

    /** Returns the id of the next receive that has its message, or {@link #NOTHING}. It notes other completions. */
    public int poll() {
        while (true) {
            if (taken == polled && !fetchCompletions()) {
                return NOTHING;
            }
            long completion = completions + (long) IbvWc.BYTES * taken++;
            int status = IbvWc.STATUS.getInt(completion);
            long id = IbvWc.WR_ID.get(completion);
            if (status != IBV_WC_SUCCESS) {
                recordFault(Fault.ofCompletion(status, IbvWc.VENDOR_ERR.getInt(completion)));
            } else if (id < 0) {
                completed = -id;
            } else {
                return (int) id;
            }
        }
    }

    /** Once this returns, the adapter touches no memory on this queue pair's behalf. */
    @Override
    public void close() {
        events.unwatch(this);
        verbs.release("ibv_destroy_qp", pair);
        verbs.release("ibv_destroy_cq", completionQueue);
    }

    private boolean fetchCompletions() {
        int count = call(pollCompletions, completionQueue, POLL_BATCH, completions);
        if (count < 0) {
            recordFault(new Fault("ibv_poll_cq failed", false));
        }
        taken = 0;
        polled = Math.max(count, 0);
        return count > 0;
    }

    private void prepareRemote(int opcode, long address, int bytes, int localKey, long remoteAddress, int remoteKey) {
        describe(remoteSge, address, bytes, localKey);
        signalled = ++posted;
        // The sign tells the two queues apart, as a failed completion has no opcode.
        IbvSendWr.WR_ID.set(remoteRequest, -posted);
        IbvSendWr.OPCODE.set(remoteRequest, opcode);
        IbvSendWr.SEND_FLAGS.set(remoteRequest, IBV_SEND_SIGNALED);
        IbvSendWr.REMOTE_ADDR.set(remoteRequest, remoteAddress);
        IbvSendWr.RKEY.set(remoteRequest, remoteKey);
    }

    /** Some drivers refuse all requests once the peer has disconnected. */
    private void check(String verb, int errno) {
        if (errno != 0) {
            recordFault(new Fault(verb + " failed (" + RdmaLibrary.describe(Math.abs(errno)) + ")", true));
        }
    }

    /** Keeps the most telling fault, since flushed receives can come ahead of the completion that gives the cause. */
    private void recordFault(Fault next) {
        if (fault == null || (fault.mayBeOrderly() && !next.mayBeOrderly())) {
            fault = next;
        }
    }

    private long struct(int bytes) {
        return arena.allocate(bytes, Long.BYTES).address();
    }

    private static void describe(long sge, long address, int bytes, int localKey) {
        IbvSge.ADDR.set(sge, address);
        IbvSge.LENGTH.set(sge, bytes);
        IbvSge.LKEY.set(sge, localKey);
    }

    /** Posting and polling are inline functions in C, which call through the context's table. So does this. */
    private static int call(MemorySegment operation, long first, long second, long third) {
        return (int) Downcalls.call(operation, first, second, third, 0, 0, 0);
    }
}
