package io.jccl.internal.shm;

import java.io.IOException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;

/** Does file work on a thread of its own, because interrupting a thread inside a FileChannel closes the channel. */
final class Uninterrupted {
    interface FileWork<T> {
        T call() throws IOException;
    }

    private Uninterrupted() {}

    static <T> T call(FileWork<T> work) throws IOException {
        CompletableFuture<T> result = new CompletableFuture<>();
        Thread.ofPlatform().daemon().name("jccl-shm-file").start(() -> {
            try {
                result.complete(work.call());
            } catch (IOException | RuntimeException | Error e) {
                result.completeExceptionally(e);
            }
        });
        try {
            return result.join();
        } catch (CompletionException e) {
            throw e.getCause() instanceof IOException failure ? failure : new IOException(e.getCause());
        }
    }
}
