package io.jccl.system.programs;

import io.jccl.CommBuffer;
import io.jccl.Communicator;
import io.jccl.DataType;
import io.jccl.ReduceOp;
import io.jccl.system.support.Eventually;
import java.lang.foreign.Arena;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiConsumer;

/** Makes repeated calls between marks, for a debugger to count. The peer has always sent already, so none waits. */
public final class CountedCalls {
    private CountedCalls() {}

    public static void main(String[] arguments) {
        List<Communicator> comms = Communicator.builder().transport("shm").connectLocally(2);
        count(comms, (comm, buffer) -> comm.allReduce(buffer, ReduceOp.SUM));
        count(comms, (comm, _) -> comm.allReduce(new float[2], ReduceOp.SUM));
        count(comms, (comm, buffer) -> comm.broadcast(buffer, 1));
        comms.forEach(Communicator::close);
    }

    /** The debugger starts to count here, and stops when it gets here again. */
    public static void mark() {}

    private static void count(List<Communicator> comms, BiConsumer<Communicator, CommBuffer> call) {
        Communicator peer = comms.getLast();
        for (boolean isCounted : List.of(false, true)) {
            long sent = peer.counters().get("link.0.sentBytes");
            CompletableFuture<Void> peersCall = CompletableFuture.runAsync(() -> call.accept(peer, twoFloats()));
            Eventually.holds(
                    "the peer has sent", peer::counters, () -> peer.counters().get("link.0.sentBytes") > sent);
            CommBuffer buffer = twoFloats();
            markIf(isCounted);
            call.accept(comms.getFirst(), buffer);
            markIf(isCounted);
            peersCall.join();
        }
    }

    private static void markIf(boolean condition) {
        if (condition) {
            mark();
        }
    }

    private static CommBuffer twoFloats() {
        return CommBuffer.of(Arena.ofAuto().allocate(2 * Float.BYTES), DataType.FLOAT32);
    }
}
