package io.jccl.internal.cli.launch;

import java.io.IOException;

/** Where the ranks' output goes. Any thread may call it. */
interface OutputSink {
    enum Channel {
        OUTPUT,
        ERRORS
    }

    /** Writes one rank's standard output or error. One thread at a time uses it. */
    interface Writer {
        /** Writes at least one byte. */
        void write(byte[] text, int length) throws IOException;
    }

    Writer newWriter(int rank, Channel channel);

    /** Returns how many writes have finished. It waits for a write that is in progress. */
    long finishedWrites();
}
