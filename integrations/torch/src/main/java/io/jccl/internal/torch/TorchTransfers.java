package io.jccl.internal.torch;

import io.jccl.CommAbortedException;
import io.jccl.Communicator;
import io.jccl.Operations;
import io.jccl.internal.api.Awaitable;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * The posted transfers of all groups, each under an id that Python passes as a request's first extra. They outlive
 * their communicator. Any thread may call it.
 */
final class TorchTransfers {
    private static final int UNDER_WAY = -1;

    private record Posted(Communicator comm, CompletableFuture<Void> done, AtomicInteger peer) {}

    private final Map<Long, Posted> posted = new ConcurrentHashMap<>();

    /** The second extra is the tag. */
    void post(Request request, Communicator comm) {
        long[] extras = request.extras();
        AtomicInteger peer = new AtomicInteger(request.peer());
        CompletableFuture<Void> done = comm.async(all -> {
            Operations calls = TorchCollectives.typed(request, all.tagged((int) extras[1]));
            if (request.kind() == Request.Kind.SEND) {
                calls.send(request.input(), request.peer());
            } else if (request.peer() == Request.ANY_RANK) {
                calls.receiveAny(request.output(), peer::set);
            } else {
                calls.receive(request.output(), request.peer());
            }
        });
        posted.put(extras[0], new Posted(comm, done, peer));
    }

    /**
     * Returns the peer, or -1 if the transfer goes on. The second extra is how many nanoseconds to wait, and the third
     * is 1 if the program can make no other call meanwhile.
     */
    int await(Request request) throws InterruptedException {
        long[] extras = request.extras();
        Posted transfer = posted.get(extras[0]);
        // It is missing if another thread has just taken its outcome.
        if (transfer == null || !((Awaitable) transfer.done()).await(Duration.ofNanos(extras[1]), extras[2] == 1)) {
            return UNDER_WAY;
        }
        if (transfer.done().isCancelled()) {
            throw new CommAbortedException("The process group was destroyed before a message came for this receive.");
        }
        var _ = transfer.done().getNow(null); // It throws if the transfer has failed.
        return transfer.peer().get();
    }

    void release(Request request) {
        posted.remove(request.extras()[0]);
    }

    /**
     * Cancels the receives, for which closing would otherwise wait. Sends, and receives that have been matched, refuse
     * to be cancelled.
     */
    void cancelReceives(Communicator comm) {
        posted.values().stream()
                .filter(transfer -> transfer.comm().equals(comm))
                .forEach(transfer -> transfer.done().cancel(false));
    }
}
