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
 * @param timeout for how long a change that times out is tried again
 */
record QpTransitions(RdmaLibrary verbs, long pair, Duration timeout) {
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
            long settings = arena.allocate(IbvQpAttr.BYTES, Long.BYTES).address();
            IbvQpAttr.QP_STATE.set(settings, IBV_QPS_INIT);
            IbvQpAttr.PORT_NUM.set(settings, port);
            IbvQpAttr.PKEY_INDEX.set(settings, partitionIndex);
            IbvQpAttr.QP_ACCESS_FLAGS.set(settings, NativeAdapter.ACCESS);
            int partition = iwarp ? 0 : IBV_QP_PKEY_INDEX;
            modify(settings, IBV_QP_STATE | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS | partition);
        }
    }

    /** Both ends start from one packet number. */
    void toReadyToSend(QpRoute route, int remotePair, int firstPacket) throws VerbsException {
        try (Arena arena = Arena.ofConfined()) {
            long settings = arena.allocate(IbvQpAttr.BYTES, Long.BYTES).address();
            describe(route, settings);
            IbvQpAttr.DEST_QP_NUM.set(settings, remotePair);
            IbvQpAttr.RQ_PSN.set(settings, firstPacket);
            IbvQpAttr.SQ_PSN.set(settings, firstPacket);
            IbvQpAttr.MAX_DEST_RD_ATOMIC.set(settings, 1);
            IbvQpAttr.MAX_RD_ATOMIC.set(settings, 1);
            IbvQpAttr.MIN_RNR_TIMER.set(settings, RECEIVER_NOT_READY_DELAY);
            IbvQpAttr.RNR_RETRY.set(settings, ENDLESS_RETRIES);
            IbvQpAttr.QP_STATE.set(settings, IBV_QPS_RTR);
            modify(settings, TO_RECEIVE);
            IbvQpAttr.QP_STATE.set(settings, IBV_QPS_RTS);
            modify(settings, TO_SEND);
        }
    }

    /** Under RoCE the kernel has one second to learn the peer's MAC address, which a busy network can exceed. */
    private void modify(long settings, int attributes) throws VerbsException {
        long start = System.nanoTime();
        for (int attempt = 1; ; attempt++) {
            try {
                verbs.check("ibv_modify_qp", pair, settings, attributes);
                return;
            } catch (VerbsException e) {
                if (e.errno() != ETIMEDOUT) {
                    throw e;
                }
                Duration pause = PAUSE_STEP.multipliedBy(attempt);
                if (pause.plusNanos(System.nanoTime() - start).compareTo(timeout) > 0 || !trySleep(pause)) {
                    throw new VerbsException(
                            "%s each time for up to %s. Check that the peer's address answers on that network"
                                    .formatted(e.getMessage(), Units.duration(timeout)),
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

    private static void describe(QpRoute route, long settings) {
        IbvQpAttr.PATH_MTU.set(settings, Integer.numberOfTrailingZeros(route.mtuBytes() / MTU_UNIT_BYTES));
        IbvQpAttr.PATH_PORT_NUM.set(settings, route.port());
        IbvQpAttr.DLID.set(settings, route.remoteLid());
        IbvQpAttr.SL.set(settings, route.serviceLevel());
        IbvQpAttr.TIMEOUT.set(settings, route.timeoutExponent());
        IbvQpAttr.RETRY_CNT.set(settings, route.retries());
        if (route.global()) {
            IbvQpAttr.IS_GLOBAL.set(settings, 1);
            IbvQpAttr.DGID.setBytes(settings, route.remoteGid().bytes());
            IbvQpAttr.SGID_INDEX.set(settings, route.localGidIndex());
            IbvQpAttr.HOP_LIMIT.set(settings, MOST_HOPS);
            IbvQpAttr.TRAFFIC_CLASS.set(settings, route.trafficClass());
        }
    }
}
