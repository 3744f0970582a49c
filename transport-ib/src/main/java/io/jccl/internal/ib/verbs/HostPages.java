package io.jccl.internal.ib.verbs;

import io.jccl.internal.util.Downcalls;

/** The host's pages, which are the unit in which memory is pinned and kept from forked children. */
public final class HostPages {
    public static final int BYTES = Downcalls.libc("getpagesize").intValue();

    private HostPages() {}

    public static long roundUp(long bytes) {
        return (bytes + BYTES - 1) & -BYTES;
    }
}
