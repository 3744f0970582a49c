package io.jccl.internal.ib.verbs;

import java.util.List;

/** The host's RDMA adapters. */
public interface Verbs {
    /** Returns the real ones. Nothing is loaded before the first question. */
    static Verbs installed() {
        return new NativeVerbs();
    }

    /** Returns the names of those that the library can use. Throws if the kernel has none, or there is no library. */
    List<String> adapters() throws VerbsException;

    /** With relaxed ordering, writes may pass each other on PCIe. A completion still follows all that came before. */
    Adapter open(String name, boolean relaxedOrdering) throws VerbsException;
}
