package io.jccl.internal.ib.verbs;

/** The host's pages, which are the unit in which memory is pinned and kept from forked children. */
public final class Pages {
    public static final int BYTES = Library.pageBytes();

    private Pages() {}

    public static long roundUp(long bytes) {
        return (bytes + BYTES - 1) & -BYTES;
    }
}
