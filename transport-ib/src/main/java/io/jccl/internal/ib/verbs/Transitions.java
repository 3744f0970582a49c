package io.jccl.internal.ib.verbs;

import static io.jccl.internal.ib.verbs.Constants.ETIMEDOUT;
import static io.jccl.internal.ib.verbs.Constants.IBV_QPS_INIT;
import static io.jccl.internal.ib.verbs.Constants.IBV_QPS_RTR;
import static io.jccl.internal.ib.verbs.Constants.IBV_QPS_RTS;
import static io.jccl.internal.ib.verbs.Constants.IBV_QP_ACCESS_FLAGS;
import static io.jccl.internal.ib.verbs.Constants.IBV_QP_AV;
import static io.jccl.internal.ib.verbs.Constants.IBV_QP_DEST_QPN;
import static io.jccl.internal.ib.verbs.Constants.IBV_QP_MAX_DEST_RD_ATOMIC;
import static io.jccl.internal.ib.verbs.Constants.IBV_QP_MAX_QP_RD_ATOMIC;
import static io.jccl.internal.ib.verbs.Constants.IBV_QP_MIN_RNR_TIMER;
import static io.jccl.internal.ib.verbs.Constants.IBV_QP_PATH_MTU;
import static io.jccl.internal.ib.verbs.Constants.IBV_QP_PKEY_INDEX;
import static io.jccl.internal.ib.verbs.Constants.IBV_QP_PORT;
import static io.jccl.internal.ib.verbs.Constants.IBV_QP_RETRY_CNT;
import static io.jccl.internal.ib.verbs.Constants.IBV_QP_RNR_RETRY;
import static io.jccl.internal.ib.verbs.Constants.IBV_QP_RQ_PSN;
import static io.jccl.internal.ib.verbs.Constants.IBV_QP_SQ_PSN;
import static io.jccl.internal.ib.verbs.Constants.IBV_QP_STATE;
import static io.jccl.internal.ib.verbs.Constants.IBV_QP_TIMEOUT;

import io.jccl.internal.ib.verbs.Structs.IbvQpAttr;
import io.jccl.internal.util.Units;
import java.lang.foreign.Arena;
import java.time.Duration;

/**
 * The changes of a reliable queue pair's state, each with the attributes that ibv_modify_qp(3) requires for it.
 *
 * @param patience for how long a change that times out is tried again
 */
record Transitions(Library verbs, long pair, Duration patience) {
    /** {@code enum ibv_mtu} counts doublings of this. */
    static final int MTU_UNIT_BYTES = 128;

    private static final int TO_RECEIVE = IBV_QP_STATE
            | IBV_QP_AV
            | IBV_QP_PATH_MTU
            | IBV_QP_DEST_QPN
            | IBV_QP_RQ_PSN
            | IBV_QP_MAX_DEST_RD_ATOMIC
            | IBV_QP_MIN_RNR_TIMER;
    private static final int TO_SEND = IBV_QP_STATE
            | IBV_QP_SQ_PSN
            | IBV_QP_MAX_QP_RD_ATOMIC
            | IBV_QP_TIMEOUT
            | IBV_QP_RETRY_CNT
            | IBV_QP_RNR_RETRY;
    private static final int MOST_HOPS = 255;
    /** The code for 0.64 ms. */
    private static final int RECEIVER_NOT_READY_DELAY = 12;

    private static final int ENDLESS_RETRIES = 7;

    /** Each pause between attempts is longer by this, as in NCCL. */
    private static final Duration PAUSE_STEP = Duration.ofMillis(100);

    void toInit(int port, int partitionIndex, boolean iwarp) throws VerbsException {
        try (Arena arena = Arena.ofConfined()) {
            long wish = arena.allocate(IbvQpAttr.BYTES, Long.BYTES).address();
            IbvQpAttr.QP_STATE.set(wish, IBV_QPS_INIT);
            IbvQpAttr.PORT_NUM.set(wish, port);
            IbvQpAttr.PKEY_INDEX.set(wish, partitionIndex);
            IbvQpAttr.QP_ACCESS_FLAGS.set(wish, NativeAdapter.ACCESS);
            int partition = iwarp ? 0 : IBV_QP_PKEY_INDEX;
            modify(wish, IBV_QP_STATE | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS | partition);
        }
    }

    /** Both ends start from one packet number. */
    void toReadyToSend(Route route, int remotePair, int firstPacket) throws VerbsException {
        try (Arena arena = Arena.ofConfined()) {
            long wish = arena.allocate(IbvQpAttr.BYTES, Long.BYTES).address();
            describe(route, wish);
            IbvQpAttr.DEST_QP_NUM.set(wish, remotePair);
            IbvQpAttr.RQ_PSN.set(wish, firstPacket);
            IbvQpAttr.SQ_PSN.set(wish, firstPacket);
            IbvQpAttr.MAX_DEST_RD_ATOMIC.set(wish, 1);
            IbvQpAttr.MAX_RD_ATOMIC.set(wish, 1);
            IbvQpAttr.MIN_RNR_TIMER.set(wish, RECEIVER_NOT_READY_DELAY);
            IbvQpAttr.RNR_RETRY.set(wish, ENDLESS_RETRIES);
            IbvQpAttr.QP_STATE.set(wish, IBV_QPS_RTR);
            modify(wish, TO_RECEIVE);
            IbvQpAttr.QP_STATE.set(wish, IBV_QPS_RTS);
            modify(wish, TO_SEND);
        }
    }

    /** Under RoCE the kernel has one second to learn the peer's MAC address, which a busy network can exceed. */
    private void modify(long wish, int attributes) throws VerbsException {
        long start = System.nanoTime();
        for (int attempt = 1; ; attempt++) {
            try {
                verbs.check("ibv_modify_qp", pair, wish, attributes);
                return;
            } catch (VerbsException e) {
                if (e.errno() != ETIMEDOUT) {
                    throw e;
                }
                Duration pause = PAUSE_STEP.multipliedBy(attempt);
                if (pause.plusNanos(System.nanoTime() - start).compareTo(patience) > 0 || !trySleep(pause)) {
                    throw new VerbsException(
                            "%s each time for up to %s. Check that the peer's address answers on that network"
                                    .formatted(e.getMessage(), Units.duration(patience)),
                            ETIMEDOUT);
                }
            }
        }
    }

    private static boolean trySleep(Duration pause) {
        try {
            Thread.sleep(pause);
            return true;
        } catch (InterruptedException closing) {
            Thread.currentThread().interrupt();
            return false;
        }
    }

    private static void describe(Route route, long wish) {
        IbvQpAttr.PATH_MTU.set(wish, Integer.numberOfTrailingZeros(route.mtuBytes() / MTU_UNIT_BYTES));
        IbvQpAttr.PATH_PORT_NUM.set(wish, route.port());
        IbvQpAttr.DLID.set(wish, route.remoteLid());
        IbvQpAttr.SL.set(wish, route.serviceLevel());
        IbvQpAttr.TIMEOUT.set(wish, route.timeoutExponent());
        IbvQpAttr.RETRY_CNT.set(wish, route.retries());
        if (route.global()) {
            IbvQpAttr.IS_GLOBAL.set(wish, 1);
            IbvQpAttr.DGID.setBytes(wish, route.remoteGid().bytes());
            IbvQpAttr.SGID_INDEX.set(wish, route.localGidIndex());
            IbvQpAttr.HOP_LIMIT.set(wish, MOST_HOPS);
            IbvQpAttr.TRAFFIC_CLASS.set(wish, route.trafficClass());
        }
    }
}
