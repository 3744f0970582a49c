package io.jccl.djl;

import io.jccl.CommBuffer;
import io.jccl.Communicator;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.stream.IntStream;
import java.util.zip.CRC32;

/** Finds differences between ranks that no collective would notice, because the counts and types still match. */
final class Agreement {
    private Agreement() {}

    /**
     * Throws on every rank unless all pass the same facts. It is a collective.
     *
     * @param problem ends the message, after "Ranks [1] differ from rank 0 in"
     */
    static void require(Communicator comm, String facts, String problem) {
        CRC32 checksum = new CRC32();
        checksum.update(facts.getBytes(StandardCharsets.UTF_8));
        long[] checksums = new long[comm.size()];
        comm.allGather(CommBuffer.of(new long[] {checksum.getValue()}), CommBuffer.of(checksums));
        List<Integer> others = IntStream.range(1, checksums.length)
                .filter(rank -> checksums[rank] != checksums[0])
                .boxed()
                .toList();
        if (!others.isEmpty()) {
            throw new IllegalStateException("Ranks " + others + " differ from rank 0 in " + problem);
        }
    }
}
