package io.jccl.internal.setup;

import java.io.IOException;

/** A place for one line, which all ranks of one job can find. Its {@code toString} says where, for messages. */
interface JobIdStore {
    /** Replaces the notice. An empty one takes it down. */
    void post(String jobId) throws IOException;

    /** Returns the notice, which is empty if there is none. */
    String read() throws IOException;
}
