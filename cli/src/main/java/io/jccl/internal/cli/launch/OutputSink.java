package io.jccl.internal.cli.launch;

import java.io.IOException;

/** Where the ranks' output goes. Any thread may call it. */
interface OutputSink {
    enum Channel {
        OUTPUT,
        ERRORS
    }

    /** One author on one channel. One thread at a time writes with it. */
    interface Writer {
        /** Writes at least one byte. */
        void write(byte[] text, int length) throws IOException;
    }

    Writer newWriter(int rank, Channel channel);

    /** Returns how many writes there have been, once the one under way is done. */
    long finishedWrites();
}
