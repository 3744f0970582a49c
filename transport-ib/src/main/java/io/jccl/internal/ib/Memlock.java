package io.jccl.internal.ib;

import io.jccl.internal.ib.verbs.VerbsException;
import io.jccl.internal.topology.SystemFiles;
import java.util.List;

/**
 * How much memory the process may pin. Each registration counts in full, also of pages that are pinned already.
 *
 * @param exempt whether it has CAP_IPC_LOCK, which lifts the limit except within a user namespace
 */
record Memlock(long limitBytes, boolean exempt) {

    private static final int CAP_IPC_LOCK = 14;

    static Memlock ofThisProcess() {
        return parse(SystemFiles.lines("/proc/self/limits"), SystemFiles.lines("/proc/self/status"));
    }

    static Memlock parse(List<String> limits, List<String> status) {
        String limit = SystemFiles.firstWordAfter("Max locked memory", limits, "unlimited");
        long capabilities = Long.parseUnsignedLong(SystemFiles.firstWordAfter("CapEff:", status, "0"), 16);
        return new Memlock(
                limit.equals("unlimited") ? Long.MAX_VALUE : Long.parseLong(limit),
                (capabilities >> CAP_IPC_LOCK & 1) == 1);
    }

    boolean allows(long bytes) {
        return exempt || bytes <= limitBytes;
    }

    /** Returns a clause that gives the need, the limit and the remedy. */
    String refusal(long wantedBytes) {
        return ("it wants to lock %d bytes of memory, but its memlock limit is %d bytes in all. Raise that with ulimit"
                        + " -l unlimited, Docker's --ulimit memlock=-1 or systemd's LimitMEMLOCK=infinity")
                .formatted(wantedBytes, limitBytes);
    }

    /** Returns the message of a failed verb, with the limit if that may be the cause. */
    String explain(VerbsException failure, long wantedBytes) {
        boolean suspect = failure.mayBeMemlock() && limitBytes != Long.MAX_VALUE;
        return failure.getMessage() + (suspect ? ": " + refusal(wantedBytes) : "");
    }
}
